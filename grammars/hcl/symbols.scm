; A block's type and labels make its path: `resource.aws_instance.web`.
((block . (identifier) @name . (block_start) (body)? @members) @definition.block (#set! plain "name"))
((block . (identifier) @scope . [(identifier) @name (string_lit (template_literal) @name)] . (block_start) (body)? @members)
  @definition.block (#set! plain "name"))
((block . (identifier) @scope . [(identifier) @scope (string_lit (template_literal) @scope)]
  . [(identifier) @name (string_lit (template_literal) @name)] . (block_start) (body)? @members)
  @definition.block (#set! plain "name"))
