[(identifier) (alias)] @reference
(dot left: (_) @qualifier right: (identifier) @reference)

((call target: (identifier) @_def) @scope (#any-of? @_def "def" "defp" "defmacro" "defmacrop" "test"))
(anonymous_function) @scope
((call target: (identifier) @_def (arguments . [
  (call (arguments (identifier) @local))
  (binary_operator left: (call (arguments (identifier) @local)))
])) (#any-of? @_def "def" "defp" "defmacro" "defmacrop"))
(binary_operator left: (identifier) @local operator: ["=" "<-" "\\\\"])
(stab_clause left: (arguments (identifier) @local))

((call target: (identifier) @_alias (arguments . (alias) @import.path .)) (#eq? @_alias "alias"))
((call target: (identifier) @_alias (arguments . (alias) @import.path (keywords (pair value: (alias) @import.alias)))) (#eq? @_alias "alias"))
((call target: (identifier) @_alias (arguments (dot left: (alias) @import.module right: (tuple (alias) @import.name)))) (#eq? @_alias "alias"))
((call target: (identifier) @_import (arguments . (alias) @import.module)) @import.all (#eq? @_import "import"))
