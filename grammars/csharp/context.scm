(preproc_if condition: (_) @condition) @opens
(preproc_endif) @closes
