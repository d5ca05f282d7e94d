; The lines of code after `::` are no prose.
(paragraph (literal_block)) @group

; What a directive holds is code or data, unless it is one of these.
((directive name: (_) @_name body: (body (content) @prose))
  (#match? @_name "^(note|warning|tip|hint|important|caution|danger|attention|error|admonition|seealso|todo|topic|sidebar|deprecated|version\\w+)$"))

(bullet_list (list_item "bullet" @ignore))
(section "adornment" @ignore)
