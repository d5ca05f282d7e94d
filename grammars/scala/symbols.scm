(class_definition name: (_) @name body: (_)? @members) @definition.class
(trait_definition name: (_) @name body: (_)? @members) @definition.trait
((object_definition name: (_) @name body: (_)? @members) @definition.object (#set! role "object"))
(package_object name: (_) @name body: (_)? @members) @definition.object
(enum_definition name: (_) @name body: (_) @members) @definition.enum
[(simple_enum_case name: (_) @name) (full_enum_case name: (_) @name)] @definition.constant
(package_clause body: (_) @members) @definition.through

((function_definition name: (_) @name body: (_) @body) @definition.function (#set! plain "name"))
((function_declaration name: (_) @name) @definition.function (#set! plain "name"))
(function_definition name: (_) @name parameters: (parameters) @parameters) @definition.function
(function_declaration name: (_) @name parameters: (parameters) @parameters) @definition.function
(extension_definition body: (function_definition name: (_) @name body: (_) @body) @part) @definition.function

[(val_definition pattern: (identifier) @name value: (_) @body) (var_definition pattern: (identifier) @name value: (_) @body)] @definition.variable
[(val_declaration name: (_) @name) (var_declaration name: (_) @name)] @definition.variable
(given_definition name: (_) @name body: (_)? @body) @definition.variable
(type_definition name: (_) @name type: (_)? @body) @definition.type

((enum_definition) (#set! ordered "constant"))
