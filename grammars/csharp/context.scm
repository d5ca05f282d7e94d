(preproc_if condition: (_) @condition) @opens
(preproc_endif) @closes
((preproc_region) @condition @continues (#match? @condition "^region el(se|if)\\b"))
