; Around a call or `...`, parentheses cut the results down to one.
(parenthesized_expression [(binary_expression) (unary_expression) (identifier) (number) (string)]) @unwrap
