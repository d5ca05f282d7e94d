((section (title) @name) @definition.section (#set! level "by adornment"))
