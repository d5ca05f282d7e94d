((unary_operator operand: (call target: (identifier) @_name (arguments [(string) (sigil)]))) @doc
  (#any-of? @_name "doc" "moduledoc" "typedoc"))
