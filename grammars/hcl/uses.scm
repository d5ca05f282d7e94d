(_ (variable_expr) @qualifier . (get_attr (identifier) @reference))
(_ (variable_expr) @_data . (get_attr) . (get_attr (identifier) @member) (#eq? @_data "data"))
