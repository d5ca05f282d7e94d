(if_statement "if" @condition condition: (_) @condition)
(elif_clause "elif" @condition condition: (_) @condition) @alternative
(else_clause "else" @condition) @alternative
(try_statement "try" @condition)
(except_clause "except" @condition) @alternative
(except_clause value: (_) @condition)
(finally_clause "finally" @condition)
(with_statement (with_clause) @condition)
(match_statement subject: (_) @condition) @branch
(case_clause [(case_pattern) (if_clause)] @condition) @alternative
(list) @branch

; HOSTS += ["*"], HOSTS["a"] = 1, HOSTS.append("*"), del HOSTS[0], HOSTS = HOSTS + ["*"]
((expression_statement [
  (augmented_assignment left: [(identifier) @amends (subscript value: (identifier) @amends)])
  (assignment left: [
    (subscript value: [(identifier) @amends (subscript value: [(identifier) @amends (subscript value: (identifier) @amends)])])
    (attribute object: (identifier) @amends)
  ])
]) (#set! covers "variable constant field"))
((expression_statement (call function: (attribute
    object: [(identifier) @amends (subscript value: (identifier) @amends)] attribute: (_) @_method)))
  (#match? @_method "^(append|extend|insert|update|add|remove|discard|pop|clear|setdefault|sort|reverse)$") (#set! covers "variable constant field"))
((delete_statement (subscript value: (identifier) @amends)) (#set! covers "variable constant field"))
((expression_statement (assignment left: (identifier) @amends right: [
    (binary_operator (identifier) @_same) (_ [(list_splat (identifier) @_same) (dictionary_splat (identifier) @_same)])]))
  (#eq? @amends @_same) (#set! covers "variable constant field"))
; app.config["DEBUG"] = True, app.config.update(DEBUG=True)
((expression_statement (assignment left: (subscript value: (attribute object: (identifier) @amends)))) (#set! covers "variable constant field"))
((expression_statement (call function: (attribute object: (attribute object: (identifier) @amends) attribute: (_) @_method)))
  (#match? @_method "^(append|extend|insert|update|add|remove|pop|clear|setdefault)$") (#set! covers "variable constant field"))
