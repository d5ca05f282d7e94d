(call_expression . (_) @receiver)
(call_expression (call_suffix (value_arguments) @arguments))
(call_expression (call_suffix (lambda_literal) @block))
(navigation_expression target: (_) @receiver suffix: (navigation_suffix suffix: (_) @method))
(value_argument value: (_) @inner)
(simple_identifier) @method
(line_string_literal) @literal
(lambda_literal (statements)? @body) @function
