; A stage without a name goes by that of its image.
(from_instruction as: (_) @name) @definition.stage @signature
(from_instruction (image_spec name: (_) @name) !as) @definition.stage @signature
