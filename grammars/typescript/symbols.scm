(abstract_class_declaration name: (_) @name body: (_) @members) @definition.class
(interface_declaration name: (_) @name body: (_) @members) @definition.interface
(type_alias_declaration name: (_) @name value: (_) @body) @definition.type
(enum_declaration name: (_) @name body: (_) @body) @definition.enum
(internal_module name: (_) @name body: (_) @members) @definition.namespace
(module name: (_) @name body: (_) @members) @definition.namespace
((function_signature name: (_) @name parameters: (_) @parameters) @definition.function (#set! role "overload"))
((method_signature name: (_) @name parameters: (_) @parameters) @definition.method (#set! role "overload"))
(abstract_method_signature name: (_) @name) @definition.method
(property_signature name: (_) @name) @definition.field
(public_field_definition name: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.method
(public_field_definition name: (_) @name value: (_)? @body) @definition.field
(lexical_declaration (variable_declarator name: (identifier) @name
  value: [(as_expression . (object) @members) (satisfies_expression . (object) @members)])) @definition.constant
(ambient_declaration (statement_block) @members) @definition.through

; [Since scheme 2]
((export_statement value: [(as_expression) (satisfies_expression)] @body @factory) @definition.variable
  (#set! name "default") (#set! secondary "yes"))
(lexical_declaration (variable_declarator name: (identifier) @name
  value: [(as_expression . (call_expression)) (satisfies_expression . (call_expression))] @factory)) @definition.constant
