(expression_statement . (call_expression) @inner)
(call_expression function: (identifier) @method arguments: (_) @arguments)
(string_literal) @literal
