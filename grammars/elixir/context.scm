((call target: (identifier) @condition (arguments) @condition (do_block)) @branch (#any-of? @condition "if" "unless" "for" "case"))
(do_block) @branch
(else_block "else" @condition) @alternative
(stab_clause left: (_) @condition) @alternative
(body) @branch
