[(function_body) (block)] @branch
(if_expression "if" @condition condition: (_) @condition) @branch
(file_annotation) @directive
