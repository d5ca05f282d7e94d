(value_argument (_) @inner .)
(annotated_lambda (lambda_literal) @inner)
(call_expression . (string_literal) @argument (annotated_lambda) @block)
(call_expression . [(identifier) (navigation_expression) (call_expression)] @receiver)
(call_expression (value_arguments) @arguments)
(call_expression (annotated_lambda) @block)
(infix_expression . (string_literal) @argument . (identifier) @method . (lambda_literal) @block)
(navigation_expression . (_) @receiver (identifier) @method .)
(anonymous_initializer (block) @block)
(identifier) @method
(string_literal) @literal
(lambda_literal) @function @body
