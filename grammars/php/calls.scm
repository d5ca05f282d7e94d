(expression_statement . (_) @inner)
(argument (_) @inner .)
(function_call_expression function: (_) @receiver arguments: (_) @arguments)
(member_call_expression object: (_) @receiver name: (_) @method arguments: (_) @arguments)
(scoped_call_expression scope: (_) @receiver name: (_) @method arguments: (_) @arguments)
[(name) (variable_name)] @method
(qualified_name (name) @method)
[(string) (encapsed_string)] @literal
[(anonymous_function body: (_) @body) (arrow_function body: (_) @body)] @function
