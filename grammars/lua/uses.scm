(identifier) @reference
(dot_index_expression table: (_) @qualifier field: (_) @reference)
(method_index_expression table: (_) @qualifier method: (_) @reference)
(field name: (identifier) @skip)

[(function_declaration) (function_definition)] @scope
(parameters (identifier) @local)
(variable_declaration (variable_list (identifier) @local))
(variable_declaration (assignment_statement (variable_list (identifier) @local)))
(for_generic_clause (variable_list (identifier) @local))
(for_numeric_clause name: (_) @local)

((assignment_statement (variable_list . (identifier) @import.alias)
  (expression_list . (function_call name: (identifier) @_require arguments: (arguments . (string content: (_) @import.module)))))
  (#eq? @_require "require"))
