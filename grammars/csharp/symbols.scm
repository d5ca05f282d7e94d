(namespace_declaration name: (_) @name body: (_) @members) @definition.namespace
(class_declaration name: (_) @name body: (_)? @members) @definition.class
(record_declaration name: (_) @name body: (_)? @members) @definition.class
(struct_declaration name: (_) @name body: (_)? @members) @definition.struct
(interface_declaration name: (_) @name body: (_)? @members) @definition.interface
(enum_declaration name: (_) @name body: (_) @body) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration (explicit_interface_specifier (_) @role)? name: (_) @name parameters: (_) @parameters body: (_)? @body) @definition.method
(constructor_declaration name: (_) @name parameters: (_) @parameters (constructor_initializer)? @body body: (_)? @body) @definition.method
((destructor_declaration name: (_) @name body: (_) @body) @definition.method (#set! role "destructor"))
(operator_declaration operator: _ @name parameters: (_) @parameters body: (_)? @body) @definition.method
(conversion_operator_declaration "operator" @name type: (_) @role parameters: (_) @parameters body: (_)? @body) @definition.method
(indexer_declaration "this" @name parameters: (_) @parameters accessors: (_)? @body value: (_)? @body) @definition.property
(property_declaration (explicit_interface_specifier (_) @role)? name: (_) @name accessors: (_)? @body value: (_)? @body) @definition.property
(event_declaration name: (_) @name accessors: (_)? @body) @definition.property
(field_declaration (variable_declaration (variable_declarator name: (_) @name) @part)) @definition.field
(field_declaration (variable_declaration (variable_declarator name: (_) @name "=" (_) @body))) @definition.field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name) @part)) @definition.field
(global_statement (local_function_statement name: (_) @name body: (_) @body)) @definition.function

; [Since scheme 2]
([(struct_declaration) (record_declaration)] @_it (#set! ordered "field property"))
((class_declaration (attribute_list (attribute name: (_) @_it))) (#match? @_it "StructLayout") (#set! ordered "field"))
