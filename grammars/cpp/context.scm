((access_specifier) @section (#not-eq? @section "public"))
((access_specifier) @section.end (#eq? @section.end "public"))
(linkage_specification value: (_) @condition)
