(class_declaration "interface" name: (_) @name) @definition.interface
(class_declaration name: (_) @name (enum_class_body) @members) @definition.enum
(class_declaration name: (_) @name (class_body)? @members) @definition.class
(object_declaration name: (_) @name (class_body)? @members) @definition.class
(companion_object name: (_) @name (class_body) @members) @definition.class
((companion_object !name (class_body) @members) @definition.class (#set! name "Companion"))
(function_declaration name: (_) @name (function_value_parameters) @parameters (function_body)? @body) @definition.function
(function_declaration [(user_type) (nullable_type)] @role name: (_) @name) @definition.function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters (block)? @body) @definition.method
(property_declaration (variable_declaration . (identifier) @name) (_)* @body) @definition.variable
(enum_entry (identifier) @name (_)* @body) @definition.constant
(type_alias type: (_) @name (_) @body .) @definition.type
(property_declaration [(user_type) (nullable_type)] @role . (variable_declaration . (identifier) @name)) @definition.variable

; [Since scheme 2]
((class_declaration (enum_class_body)) (#set! ordered "constant"))
; class CartTest : FunSpec({ test("rounds") { } })
((class_declaration name: (_) @name (delegation_specifiers (delegation_specifier (constructor_invocation
    (user_type) @_base (value_arguments (value_argument (lambda_literal) @suite))))))
  @definition.class (#match? @_base "(Spec|Spek)$"))
