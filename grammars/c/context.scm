(preproc_if "#if" @condition condition: (_) @condition)
(preproc_ifdef ["#ifdef" "#ifndef"] @condition name: (_) @condition)
(preproc_elif "#elif" @condition condition: (_) @condition)
(preproc_elifdef ["#elifdef" "#elifndef"] @condition name: (_) @condition)
(preproc_else "#else" @condition)
; An include guard governs nothing.
((preproc_ifdef "#ifndef" name: (_) @_guard (preproc_def name: (_) @_same !value) !alternative) @unconditional (#eq? @_guard @_same))

((preproc_call argument: (_) @section) (#match? @section "^pack *\\(.*[0-9]") (#set! section "pack") (#set! covers "struct class"))
((preproc_call argument: (_) @section.end) (#match? @section.end "^pack *\\( *(pop *)?\\)") (#set! section "pack"))
