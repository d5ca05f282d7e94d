; The keys come from `[data]` in language.toml. Comments go with them by their lines.
(comment) @comment
