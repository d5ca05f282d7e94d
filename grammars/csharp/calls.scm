(global_statement (expression_statement) @inner)
(expression_statement (invocation_expression) @inner)
(argument (_) @inner .)
(invocation_expression function: (_) @receiver arguments: (_) @arguments)
(member_access_expression expression: (_) @receiver name: (_) @method)
(identifier) @method
[(string_literal) (verbatim_string_literal)] @literal
(lambda_expression body: (_) @body) @function
