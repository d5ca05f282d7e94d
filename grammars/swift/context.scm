((directive) @condition @opens (#match? @condition "^#if"))
((directive) @condition @continues (#match? @condition "^#else"))
((directive) @closes (#match? @closes "^#endif"))
