; `a = 1` and `a : 1` are one, and items are divided by commas or by lines.
(object_elem ["=" ":"] @ignore)
(object "," @ignore)
(tuple "," @ignore . (tuple_end))

; A label is the same without its quotes.
(block (string_lit) @keep)
(block (string_lit [(quoted_template_start) (quoted_template_end)] @ignore))
