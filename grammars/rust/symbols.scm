(function_item name: (_) @name body: (_) @body) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name body: (field_declaration_list) @members) @definition.struct
(struct_item name: (_) @name body: (_)? @body) @definition.struct
(union_item name: (_) @name body: (_) @members) @definition.struct
(field_declaration name: (_) @name) @definition.field
(enum_item name: (_) @name body: (_) @body) @definition.enum
(trait_item name: (_) @name body: (_) @members) @definition.trait
((impl_item trait: (_)? @role type: (_) @name body: (_) @members) @definition.impl (#set! role "impl"))
(mod_item name: (_) @name body: (_) @members) @definition.module
(type_item name: (_) @name type: (_) @body) @definition.type
(associated_type name: (_) @name) @definition.type
(const_item name: (_) @name value: (_)? @body) @definition.constant
(static_item name: (_) @name value: (_)? @body) @definition.variable
(macro_definition name: (_) @name (macro_rule) @body) @definition.macro

; [Since scheme 2]
((struct_item) @_it (#set! ordered "field"))
