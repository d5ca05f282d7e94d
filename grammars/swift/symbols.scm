(class_declaration "struct" name: (_) @name body: (_) @members) @definition.struct
(class_declaration "enum" name: (_) @name body: (_) @members) @definition.enum
((class_declaration "extension" name: (_) @name body: (_) @members) @definition.impl (#set! role "extension"))
(class_declaration "extension" name: (_) @name . (inheritance_specifier) @role) @definition.impl
(class_declaration name: (_) @name body: (_) @members) @definition.class
(protocol_declaration name: (_) @name body: (_) @members) @definition.interface

; Parameters have no node around them. Overloads often differ only by a label.
(function_declaration "func" . _ @name body: (_)? @body) @definition.function @parameters
((function_declaration "func" . _ @name (parameter external_name: (_) @role)) @definition.function (#not-eq? @role "_"))
(protocol_function_declaration "func" . _ @name) @definition.method @parameters
(init_declaration "init" @name body: (_)? @body) @definition.method @parameters
(deinit_declaration "deinit" @name body: (_) @body) @definition.method
(subscript_declaration "subscript" @name (computed_property) @body) @definition.method @parameters

(property_declaration (value_binding_pattern) . (pattern . (simple_identifier) @name) (computed_property) @body) @definition.property
(property_declaration (value_binding_pattern) . (pattern . (simple_identifier) @name) value: (_)? @body) @definition.variable
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @definition.property
(enum_entry name: (simple_identifier) @name) @definition.constant
(typealias_declaration "typealias" . (type_identifier) @name (_) @body .) @definition.type

; Raw values count the cases, and a struct's initialiser takes its fields in order.
((class_declaration "enum") (#set! ordered "constant"))
((class_declaration "struct") (#set! ordered "field"))
