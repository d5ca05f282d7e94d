; `if` and the like are calls too, but are read as conditions.
((call target: (identifier) @method (arguments) @arguments (do_block)? @block) (#not-match? @method "^(if|unless|for|case)$"))
[(string) (atom)] @literal
(do_block) @function @body
