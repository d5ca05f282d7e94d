(if_statement "if" @condition condition: (_) @condition)
(elseif_statement "elseif" @condition condition: (_) @condition) @alternative
(else_statement "else" @condition) @alternative

; table.insert(hosts, "*"), hosts["a"] = 1
((function_call name: (_) @_it arguments: (arguments . (_) @amends))
  (#any-of? @_it "table.insert" "table.remove" "table.sort") (#set! covers "variable constant field"))
((assignment_statement (variable_list (bracket_index_expression table: (_) @amends))) (#set! covers "variable constant field"))
