; What holds an alias changes with the value that it stands for.
(anchor) @anchor
(alias) @alias
