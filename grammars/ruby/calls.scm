(call receiver: (_) @receiver)
(call method: (_) @method)
(call arguments: (_) @arguments)
(call block: (_) @block)
[(identifier) (constant)] @method
(pair key: (_) @key)
[(string) (simple_symbol) (delimited_symbol) (hash_key_symbol)] @literal
[(do_block body: (_)? @body) (block body: (_)? @body) (lambda body: (_ body: (_)? @body))] @function
