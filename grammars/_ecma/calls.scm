(expression_statement . [(call_expression) (await_expression)] @inner)
(return_statement . (call_expression) @inner)
(await_expression (call_expression) @inner)
(call_expression function: (_) @receiver arguments: (_) @arguments)
(member_expression object: (_) @receiver property: (_) @method)
[(identifier) (this)] @method
[(string) (template_string)] @literal
[(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)] @function
; A loop that registers a test for each item.
[(for_statement body: (_) @block) (for_in_statement body: (_) @block)]
(pair key: (_) @option value: (_) @value)
(method_definition body: (_) @body) @function
