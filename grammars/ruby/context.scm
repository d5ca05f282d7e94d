(if "if" @condition condition: (_) @condition)
(unless "unless" @condition condition: (_) @condition)
(elsif "elsif" @condition condition: (_) @condition)
(else "else" @condition) @alternative
(if_modifier "if" @condition condition: (_) @condition) @branch
(unless_modifier "unless" @condition condition: (_) @condition) @branch
(case "case" @condition value: (_)? @condition) @branch
(when pattern: (_) @condition) @alternative
(begin "begin" @condition) @branch
(rescue "rescue" @condition exceptions: (_)? @condition) @alternative

((identifier) @section (#any-of? @section "private" "protected" "module_function") (#set! covers "method"))
((identifier) @section.end (#eq? @section.end "public"))
((call !receiver method: (_) @amendment arguments: (argument_list (simple_symbol) @amends))
  (#any-of? @amendment "private" "protected" "public" "module_function" "private_class_method" "private_constant"))

; HOSTS << "*", HOSTS += ["*"], HOSTS[:a] = 1, HOSTS.push("*")
([(binary left: (_) @amends operator: "<<")
  (operator_assignment left: [(constant) (identifier) (class_variable) (instance_variable) (global_variable)] @amends)
  (assignment left: (element_reference object: (_) @amends))] @_it (#set! covers "variable constant field"))
((call receiver: (_) @amends method: (_) @_method)
  (#match? @_method "^(push|append|prepend|unshift|concat|insert|add|update|store|delete|clear|merge!)$") (#set! covers "variable constant field"))
