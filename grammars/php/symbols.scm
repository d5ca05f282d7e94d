(namespace_definition name: (_) @name body: (_) @members) @definition.namespace
(class_declaration name: (_) @name body: (_) @members) @definition.class
(interface_declaration name: (_) @name body: (_) @members) @definition.interface
(trait_declaration name: (_) @name body: (_) @members) @definition.trait
(enum_declaration name: (_) @name body: (_) @members) @definition.enum
(enum_case name: (_) @name value: (_)? @body) @definition.constant
(function_definition name: (_) @name body: (_) @body) @definition.function
(method_declaration name: (_) @name body: (_)? @body) @definition.method
(const_declaration (const_element . (name) @name (_) @body) @part) @definition.constant
(property_declaration (property_element name: (variable_name (name) @name) default_value: (_)? @body) @part) @definition.field
(expression_statement (assignment_expression left: (variable_name (name) @name) right: (_) @body)) @definition.variable

; [Since scheme 2]
((enum_declaration) @_it (#set! ordered "constant"))
; What a migration or a file of settings returns.
((return_statement (object_creation_expression (anonymous_class body: (_) @members))) @definition.class
  (#set! name "default") (#set! secondary "yes"))
((return_statement [(anonymous_function body: (_) @body) (arrow_function body: (_) @body)]) @definition.function
  (#set! name "default") (#set! secondary "yes"))
((return_statement (array_creation_expression) @body) @definition.variable (#set! name "default") (#set! secondary "yes"))
