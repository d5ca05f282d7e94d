(class_declaration name: (_) @name body: (_) @members) @definition.class
(record_declaration name: (_) @name body: (_) @members) @definition.class
(interface_declaration name: (_) @name body: (_) @members) @definition.interface
(annotation_type_declaration name: (_) @name body: (_) @members) @definition.interface
(enum_declaration name: (_) @name body: (_) @members) @definition.enum
(enum_constant name: (_) @name arguments: (_)? @body body: (_)? @body) @definition.constant
(method_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @definition.method
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @definition.method
(compact_constructor_declaration name: (_) @name body: (_) @body) @definition.method
(annotation_type_element_declaration name: (_) @name) @definition.method
(field_declaration declarator: (variable_declarator name: (_) @name value: (_)? @body) @part) @definition.field
(constant_declaration declarator: (variable_declarator name: (_) @name value: (_)? @body) @part) @definition.constant

; [Since scheme 2]
((enum_declaration) @_it (#set! ordered "constant"))
