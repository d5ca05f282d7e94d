((call target: (_) @_def (arguments . (alias) @name) (do_block) @members) @definition.module (#eq? @_def "defmodule")
  (#set! ordered "route group unnamed namesakes"))
((call target: (_) @_def (arguments . (alias) @name) (do_block) @members) @definition.interface (#eq? @_def "defprotocol"))
((call target: (_) @_def (arguments . (alias) @name (keywords (pair value: (_) @role))?) (do_block) @members) @definition.impl
  (#eq? @_def "defimpl") (#set! ordered "namesakes"))

; Each clause is a symbol. The first that fits is used, so their order counts in the module.
((call target: (_) @_def
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] "when")
  ] (keywords)? @body)
  (do_block)? @body) @definition.function
  (#match? @_def "^def(p?|macrop?|guardp?|delegate|np?)$") (#set! plain "name"))
((call target: (_) @name (arguments) @body) @definition.field (#any-of? @name "defstruct" "defexception"))

((unary_operator operand: (call target: (_) @_type
  (arguments (binary_operator left: [(identifier) @name (call target: (_) @name)] right: (_) @body))))
  @definition.type (#any-of? @_type "type" "typep" "opaque"))
((unary_operator operand: (call target: (_) @_type (arguments (binary_operator left: (call target: (_) @name)))))
  @definition.method (#any-of? @_type "callback" "macrocallback"))
((unary_operator "@" operand: (call target: (identifier) @name (arguments) @body)) @definition.constant
  (#not-match? @name "^(\\w*doc|spec|typep?|opaque|\\w*callbacks?|impl|behaviour|derive|\\w*tag|\\w*compile|deprecated|dialyzer)$"))
