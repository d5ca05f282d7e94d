(create_table (object_reference) @name . (_)+ @body) @definition.table
(create_view (object_reference) @name (create_query) @body) @definition.view
(create_materialized_view (object_reference) @name (create_query) @body) @definition.view
(create_function (keyword_function) . (object_reference) @name (function_arguments) @parameters (function_body)? @body) @definition.function
(create_procedure (object_reference) @name (procedure_body)? @body) @definition.function
(create_index column: (_) @name (index_fields) @body) @definition.index
(create_trigger (object_reference) @name . [(keyword_before) (keyword_after) (keyword_instead)]) @definition.trigger
(create_type (object_reference) @name (_) @body .) @definition.type
