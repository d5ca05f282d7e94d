(function_definition name: (_) @name body: (_) @body) @definition.function
(class_definition name: (_) @name body: (_) @members) @definition.class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)]) right: (_) @body) @definition.type

; [Since scheme 2]
((assignment left: (identifier) @name right: (list) @members) @definition.variable
  (#eq? @name "urlpatterns") (#set! holds "value"))
; [Every scheme]
(assignment left: (identifier) @name right: (_)? @body) @definition.variable
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)] right: (_) @body) @definition.variable

((decorated_definition (decorator (attribute attribute: (_) @_it))) (#eq? @_it "setter") (#set! role "setter"))
((decorated_definition (decorator (attribute attribute: (_) @_it))) (#eq? @_it "deleter") (#set! role "deleter"))
((decorated_definition (decorator [(identifier) @_it (attribute attribute: (_) @_it)])) (#eq? @_it "overload") (#set! role "overload"))

; [Since scheme 2]
((decorated_definition (decorator) @_it) (#match? @_it "^@(\\w+\\.)*(dataclass|define|frozen|mutable|attrs|s)\\b") (#set! ordered "field"))
((class_definition superclasses: (argument_list [(identifier) @_base (attribute attribute: (_) @_base)]))
  (#match? @_base "(Enum|Flag|Choices|^NamedTuple|^Struct)$") (#set! ordered "field"))
