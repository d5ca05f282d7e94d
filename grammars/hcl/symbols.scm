; Attributes are symbols where they are definitions: at the top of a file, as in `.tfvars`, and in `locals`.
((attribute . (identifier) @name (expression) @body) @definition.key (#set! plain "name") (#set! within "module"))
((block . (identifier) @name . (block_start) (body) @members) @definition.block (#eq? @name "locals") (#set! holds "module"))

; A block's type and labels make its path: `resource.aws_instance.web`.
((block . (identifier) @name . (block_start) (body)? @members) @definition.block (#set! plain "name"))
((block . (identifier) @scope . [(identifier) @name (string_lit (template_literal) @name)] . (block_start) (body)? @members)
  @definition.block (#set! plain "name"))
((block . (identifier) @scope . [(identifier) @scope (string_lit (template_literal) @scope)]
  . [(identifier) @name (string_lit (template_literal) @name)] . (block_start) (body)? @members)
  @definition.block (#set! plain "name"))
