(if_statement "if" @condition condition: (_) @condition) @branch
(else_clause "else" @condition) @branch
(try_statement "try" @condition) @branch
(catch_clause "catch" @condition) @branch
(finally_clause "finally" @condition) @branch
(statement_block) @branch

((expression_statement . (string) @directive .) (#match? @directive "^.use [a-z]"))

; hosts.push("*"), hosts.a = 1, hosts += "b", Object.assign(hosts, more)
((expression_statement [
  (augmented_assignment_expression left: [(identifier) @amends (_ object: (identifier) @amends)])
  (assignment_expression left: [(identifier) @amends (_ object: [(identifier) @amends (_ object: (identifier) @amends)])])
  (unary_expression "delete" argument: (_ object: (identifier) @amends))
]) (#set! covers "variable constant field"))
((expression_statement (call_expression function: (member_expression
    object: [(identifier) @amends (member_expression object: (identifier) @amends)] property: (_) @_method)))
  (#match? @_method "^(push|unshift|splice|pop|shift|add|set|clear|sort|reverse)$") (#set! covers "variable constant field"))
((expression_statement (call_expression function: (_) @_it arguments: (arguments . (identifier) @amends)))
  (#eq? @_it "Object.assign") (#set! covers "variable constant field"))
