; These comments choose the builder and how it reads the file.
((comment) @verbatim (#match? @verbatim "^#\\s*(syntax|escape|check)\\s*="))

[(cmd_instruction (json_string_array)) (entrypoint_instruction (json_string_array))] @group
(line_continuation) @ignore
