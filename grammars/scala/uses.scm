[(identifier) (type_identifier)] @reference
(field_expression value: (_) @qualifier field: (_) @reference)
(stable_type_identifier . (_) @qualifier (type_identifier) @reference .)
(infix_expression operator: (identifier) @member)
(class_parameter name: (_) @skip)
(arguments (assignment_expression left: (identifier) @skip))

[(function_definition) (lambda_expression) (case_clause) (for_expression)] @scope
(parameter name: (_) @local)
(binding name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(val_definition pattern: (identifier) @local)
(var_definition pattern: (identifier) @local)
(enumerator . (identifier) @local)

(package_clause name: (_) @package)

; A module's name has no node of its own, so its first and last parts mark it.
(import_declaration . (identifier) @import.module @import.start (identifier) @import.end . (identifier) @import.name .)
(import_declaration . (identifier) @import.module @import.start (identifier) @import.end . (namespace_wildcard) @import.all)
(import_declaration . (identifier) @import.module @import.start (identifier) @import.end . (namespace_selectors [
  (identifier) @import.name
  (arrow_renamed_identifier name: (_) @import.name alias: (_) @import.alias)
  (as_renamed_identifier name: (_) @import.name alias: (_) @import.alias)
]))
(import_declaration . (identifier) @import.module . (identifier) @import.name .)
(import_declaration . (identifier) @import.module . (namespace_wildcard) @import.all)
(import_declaration . (identifier) @import.module . (namespace_selectors (identifier) @import.name))
