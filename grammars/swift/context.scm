((directive) @condition @opens (#match? @condition "^#if"))
((directive) @condition @continues (#match? @condition "^#else"))
((directive) @closes (#match? @closes "^#endif"))
[(function_body) (statements)] @branch
