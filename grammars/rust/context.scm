((attribute_item (attribute (identifier) @_it) @condition) (#eq? @_it "cfg"))
((inner_attribute_item (attribute (identifier) @_it) @directive) (#any-of? @_it "cfg" "no_std"))

; lazy_static! { static ref A: u8 = 1; }, and cfg_if! { if #[cfg(unix)] { fn a() {} } else { fn a() {} } }
[(macro_invocation) (expression_statement (macro_invocation))] @branch
((macro_invocation macro: (_) @condition) (#match? @condition "^cfg_"))
((token_tree) @items (#match? @items "\\b(fn|static|const|struct|enum|impl|trait|type|mod) "))
((token_tree . "[" . (identifier) @_it) @condition @opens (#eq? @_it "cfg"))
((identifier) @condition @opens (#eq? @condition "else"))
