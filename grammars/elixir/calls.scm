(call target: (identifier) @method (arguments) @arguments)
(call (do_block) @block)
[(string) (atom)] @literal
(do_block) @function @body
