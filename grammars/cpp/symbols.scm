(class_specifier name: (_) @name body: (_) @members) @definition.class
(field_declaration type: (class_specifier name: (_) @name body: (_) @members) !declarator) @definition.class
(field_declaration type: (struct_specifier name: (_) @name body: (_) @members) !declarator) @definition.struct
(field_declaration type: (enum_specifier name: (_) @name body: (_) @body) !declarator) @definition.enum
(namespace_definition name: (_) @name body: (_) @members) @definition.namespace
(namespace_definition !name body: (_) @members) @definition.through
(alias_declaration name: (_) @name type: (_) @body) @definition.type
(concept_definition name: (_) @name (_) @body) @definition.type
(function_definition declarator: (function_declarator declarator: (_) @name) (field_initializer_list) @body body: (_) @body) @definition.function
(function_definition declarator: [(operator_cast) (qualified_identifier)] @name body: (_) @body) @definition.function
(field_declaration declarator: (field_identifier) @name default_value: (_) @body) @definition.field
(field_declaration declarator: (reference_declarator (field_identifier) @name)) @definition.field
(declaration declarator: (init_declarator declarator: [(qualified_identifier) @name (reference_declarator (identifier) @name)] value: (_) @body)) @definition.variable
((function_definition declarator: [(function_declarator (type_qualifier)) (_ (function_declarator (type_qualifier)))]) (#set! role "const"))

; [Since scheme 2]
([(class_specifier body: (_)) (field_declaration type: (class_specifier body: (_)))] @_it (#set! ordered "field") (#set! access "private"))
((field_declaration type: (struct_specifier body: (_))) (#set! ordered "field"))
