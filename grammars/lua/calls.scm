(function_call name: (identifier) @method arguments: (_) @arguments)
(function_call name: [(dot_index_expression) (method_index_expression)] @receiver arguments: (_) @arguments)
(dot_index_expression table: (_) @receiver field: (_) @method)
(method_index_expression table: (_) @receiver method: (_) @method)
(identifier) @method
(string) @literal
(function_definition body: (_)? @body) @function
