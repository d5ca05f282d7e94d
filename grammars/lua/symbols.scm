(function_declaration name: (identifier) @name body: (_)? @body) @definition.function
(function_declaration name: (dot_index_expression table: (_) @scope field: (_) @name) body: (_)? @body) @definition.function
(function_declaration name: (method_index_expression table: (_) @scope method: (_) @name) body: (_)? @body) @definition.function

(assignment_statement (variable_list . [(identifier) (dot_index_expression)] @name .)
  (expression_list . (function_definition body: (_)? @body) .)) @definition.function
(assignment_statement (variable_list . [(identifier) (dot_index_expression)] @name .)
  (expression_list . (table_constructor) @members @body .)) @definition.variable
((assignment_statement (variable_list . [(identifier) (dot_index_expression)] @name) (expression_list) @body) @definition.variable
  (#not-match? @body "^require\\b"))

(field name: (identifier) @name value: (function_definition body: (_)? @body)) @definition.function
(return_statement (expression_list . (table_constructor) @members .)) @definition.through
