((const_spec value: (_) @counts) (#match? @counts "\\biota\\b"))
(const_spec !value) @repeats
(const_spec value: (_)) @repeatable
[(block) (statement_list) (for_statement)] @branch
(if_statement "if" @condition condition: (_) @condition) @branch
