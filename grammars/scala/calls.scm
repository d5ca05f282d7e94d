(call_expression function: (_) @receiver)
(call_expression arguments: (arguments) @arguments)
(call_expression arguments: [(block) (colon_argument)] @block)
(field_expression value: (_) @receiver field: (_) @method)
(identifier) @method
(string) @literal
(block) @function @body

; "rounds" in { }, and then: it should "round" in { }
(infix_expression left: (string) @argument operator: (_) @method right: (block) @block)
(infix_expression left: (infix_expression right: (string) @argument) operator: (_) @method right: (block) @block)
