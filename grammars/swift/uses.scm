[(simple_identifier) (type_identifier)] @reference
(navigation_expression target: (_) @qualifier suffix: (navigation_suffix suffix: (simple_identifier) @reference))
(prefix_expression "." (simple_identifier) @member)
(value_argument_label (simple_identifier) @skip)
(parameter external_name: (_) @skip)
(import_declaration (identifier (simple_identifier) @skip))

[(function_declaration) (init_declaration) (subscript_declaration) (lambda_literal) (computed_property)] @scope
(parameter name: (simple_identifier) @local)
(lambda_parameter name: (simple_identifier) @local)
(_ bound_identifier: (simple_identifier) @local)
