((html_block) @doc (#match? @doc "^\\s*<!--[\\s\\S]*-->\\s*$"))
; [Since scheme 2]
; The bars at the ends of a table's row are optional.
(pipe_table_header . "|" @ignore)
(pipe_table_header (pipe_table_cell) . "|" @ignore .)
(pipe_table_row . "|" @ignore)
(pipe_table_row (pipe_table_cell) . "|" @ignore .)
