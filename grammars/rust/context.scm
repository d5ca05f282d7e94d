((attribute_item (attribute (identifier) @_it) @condition) (#eq? @_it "cfg"))
((inner_attribute_item (attribute (identifier) @_it) @directive) (#any-of? @_it "cfg" "no_std"))
