((call target: (identifier) @condition @_if (arguments) @condition (do_block)) @branch
  (#any-of? @_if "if" "unless" "for" "case"))
(do_block) @branch
(else_block "else" @condition) @alternative
(stab_clause left: (_) @condition) @alternative
(body) @branch
