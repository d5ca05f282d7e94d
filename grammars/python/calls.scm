(expression_statement . (call) @inner .)
(call function: (_) @receiver arguments: (_) @arguments)
(attribute object: (_) @receiver attribute: (_) @method)
(identifier) @method
(string) @literal
