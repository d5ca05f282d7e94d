; A declarator nests once for each * or & in the type.
(function_definition declarator: [
  (function_declarator declarator: (_) @name parameters: (_) @parameters)
  (_ (function_declarator declarator: (_) @name parameters: (_) @parameters))
  (_ (pointer_declarator (function_declarator declarator: (_) @name parameters: (_) @parameters)))
] body: (_) @body) @definition.function

(type_definition type: (_ body: (field_declaration_list) @members) declarator: (type_identifier) @name) @definition.struct
(type_definition type: (_) @body declarator: [
  (type_identifier) @name
  (primitive_type) @name
  (_ declarator: (type_identifier) @name)
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (type_identifier) @name)))
  (pointer_declarator (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (type_identifier) @name))))
]) @definition.type

((_ declarator: [
  (function_declarator declarator: (_) @name parameters: (_) @parameters)
  (_ (function_declarator declarator: (_) @name parameters: (_) @parameters))
  (_ (pointer_declarator (function_declarator declarator: (_) @name parameters: (_) @parameters)))
] !body) @definition.function (#not-match? @name "^\\(") (#set! role "declaration"))

(declaration declarator: [
  (identifier) @name
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (identifier) @name)))
  (init_declarator
    declarator: (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (identifier) @name)))
    value: (_) @body)
  (_ declarator: [(identifier) @name (_ declarator: [(identifier) @name (_ declarator: (identifier) @name)])] value: (_)? @body)
] @part) @definition.variable
(field_declaration declarator: [
  (field_identifier) @name
  (_ declarator: [(field_identifier) @name (_ declarator: (field_identifier) @name)])
  (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (field_identifier) @name)))
] @part) @definition.field

(struct_specifier name: (_) @name body: (_) @members) @definition.struct
(union_specifier name: (_) @name body: (_) @members) @definition.struct
(enum_specifier name: (_) @name body: (_) @body) @definition.enum
(preproc_def name: (_) @name value: (_) @body) @definition.macro
(preproc_function_def name: (_) @name value: (_)? @body) @definition.macro

; [Since scheme 2]
([(struct_specifier body: (_)) (type_definition type: (struct_specifier body: (_)))] @_it (#set! ordered "field unnamed"))
