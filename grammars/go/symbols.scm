(function_declaration name: (_) @name body: (_)? @body) @definition.function
(method_declaration
  receiver: (parameter_list (parameter_declaration name: (_)? @self type: (_) @scope))
  name: (_) @name body: (_)? @body) @definition.method
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @members)) @definition.struct
(type_spec name: (_) @name type: (interface_type) @members) @definition.interface
(type_spec name: (_) @name type: (_) @body) @definition.type
(type_alias name: (_) @name type: (_) @body) @definition.type
(const_spec name: (identifier) @name value: (_)? @body) @definition.constant
(var_spec name: (identifier) @name value: (_)? @body) @definition.variable
(field_declaration name: (field_identifier) @name) @definition.field
(method_elem name: (_) @name) @definition.method

; [Since scheme 2]
((type_spec type: (struct_type)) (#set! ordered "field unnamed"))
; The routes that a test registers are its fixtures.
((function_declaration name: (_) @_it) (#match? @_it "^(Test|Benchmark|Fuzz)") (#set! holds "suite"))
(var_spec name: (identifier) @name value: (expression_list . (call_expression) .) @factory) @definition.variable
