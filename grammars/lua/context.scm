(if_statement "if" @condition condition: (_) @condition)
(elseif_statement "elseif" @condition condition: (_) @condition) @alternative
(else_statement "else" @condition) @alternative
