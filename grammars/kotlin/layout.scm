; [Since scheme 2]
; What a rewrite in language.toml puts before a declaration's annotations.
(modifiers . (parameter_modifier "noinline") @ignore . (annotation))
; A sign or an index at the start of a line starts a statement, though the grammar reads on.
(binary_expression operator: ["+" "-"] @leading)
(index_expression "[" @leading)
