; [Before scheme 2]
((jsx_expression (string)) @ignore (#match? @ignore "^\\{\\s*[\"'] [\"']\\s*\\}$"))
; [Since scheme 2]
((jsx_element (jsx_expression (string)) @space) (#match? @space "^\\{\\s*[\"'] [\"']\\s*\\}$"))
