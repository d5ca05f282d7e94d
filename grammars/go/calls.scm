(expression_statement (call_expression) @inner)
(expression_list . (call_expression) @inner .)
(call_expression function: (_) @receiver arguments: (_) @arguments)
(selector_expression operand: (_) @receiver field: (_) @method)
(identifier) @method
[(interpreted_string_literal) (raw_string_literal)] @literal
(func_literal body: (_) @body) @function
