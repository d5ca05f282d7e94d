(if_statement "if" @condition)
(if_statement condition: (_) @condition)
(elif_clause "elif" @condition . (_) @condition) @alternative
(else_clause "else" @condition) @alternative
(case_statement value: (_) @condition) @branch
(case_item value: (_) @condition) @alternative

; HOSTS+=(b), PATH="$PATH:b"
((variable_assignment name: [(variable_name) @amends (subscript name: (_) @amends)] "+=") (#set! covers "variable constant field"))
((variable_assignment name: (subscript name: (_) @amends) "=") (#set! covers "variable constant field"))
((variable_assignment name: (variable_name) @amends value: (_ (_ (variable_name) @_same))) (#eq? @amends @_same) (#set! covers "variable constant field"))
