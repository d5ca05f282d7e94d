(if_statement "if" @condition condition: (_) @condition)
(else_if_clause condition: (_) @condition) @alternative
(else_clause "else" @condition) @alternative
(colon_block) @branch
(try_statement "try" @condition) @branch
(catch_clause type: (_) @condition) @alternative
(declare_statement (declare_directive) @directive)

; $hosts[] = "*", $hosts += $more
((expression_statement [
  (augmented_assignment_expression left: (variable_name (name) @amends))
  (assignment_expression left: (subscript_expression . [(variable_name (name) @amends) (subscript_expression . (variable_name (name) @amends))]))
]) (#set! covers "variable constant field"))
