(object_reference name: (_) @reference)
(object_reference schema: (_) @qualifier name: (_) @reference)
