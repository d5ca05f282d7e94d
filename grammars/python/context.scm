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

; HOSTS += ["*"], HOSTS["a"] = 1, app.debug = True, app.config.update(DEBUG=True), del HOSTS[0], HOSTS = HOSTS + ["*"]
((expression_statement [(augmented_assignment left: (_) @amends.root) (assignment left: [(subscript) (attribute)] @amends.root)])
  (#set! covers "variable constant field"))
((expression_statement (call function: (_) @amends.root))
  (#match? @amends.root "^[^(]+\\.(append|extend|insert|update|add|remove|discard|pop|clear|setdefault|sort|reverse)$")
  (#set! covers "variable constant field"))
((delete_statement (subscript) @amends.root) (#set! covers "variable constant field"))
((expression_statement (assignment left: (identifier) @amends) @_it)
  (#match? @_it "^(\\w+)\\b[^=]*=[\\s\\S]*(?<![\\w.\"'])\\1(?![\\w\"'])") (#set! covers "variable constant field"))
