((const_spec value: (_) @counts) (#match? @counts "\\biota\\b"))
(const_spec !value) @repeats
(const_spec value: (_)) @repeatable
(statement_list) @branch
