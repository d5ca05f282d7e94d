(command name: (_) @method argument: (_) @argument)
[(string) (raw_string)] @literal
