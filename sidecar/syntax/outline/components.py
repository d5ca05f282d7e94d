"""Files of markup with code in them, as in Vue and Svelte.

The grammar is shown the scripts alone, each where it stands, so they have symbols like any code. The rest is
cut into *parts* (tags, runs of text, declarations of style) that count in the file's own node.

    <script setup>                  a part
    function save() {}              the symbol `save`
    </script>                       a part
    <b @click="save( )">Go</b>      three parts; `save( )` is parsed too, and is a use of `save`
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from msgspec.structs import replace

from sidecar.syntax.fingerprint.hashes import CLOSE, END, NOTHING, OPEN, SPACE, TEXT, digest, letters
from sidecar.syntax.fingerprint.literals import number
from sidecar.syntax.fingerprint.tokens import layout_rules, readable, tokenise
from sidecar.syntax.language.grammar import Grammar, load
from sidecar.syntax.model import FILE_KEY, Fingerprint, Outline, Reference, Statement, Symbol, Uses
from sidecar.syntax.parse import trees
from sidecar.syntax.references.uses import uses_in

_ATTRIBUTES = rb"""(?:"[^"]*"|'[^']*'|[^>])*+"""
_RAW = re.compile(
    rb"<!--.*?(?:-->|\Z)|(?P<open><(?P<tag>script|style)\b%b(?<!/)(?:>|\Z))(?P<text>.*?)(?P<close></(?P=tag)\s*>|\Z)"
    % _ATTRIBUTES,
    re.S,
)
_LANG = re.compile(rb"""\slang\s*=\s*["']?(\w+)""")
_TAG_START = re.compile(rb"<(/?)([A-Za-z][^\s/>]*)")
_IN_TAG = re.compile(
    rb"""\s*+(?:(?P<end>/?>|\Z)|(?P<name>[^\s=/>{]+)\s*+(?P<equals>=\s*)?|(?P<other>.))""", re.S
)
_VALUE = re.compile(rb""""([^"]*)"|'([^']*)'|([^\s>]*)""")
_IN_BRACES = re.compile(rb""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|[{}]""")
_WORD = re.compile(rb"[\w\x80-\xf7]+|\S")
_LEXEME = re.compile(rb"""["']((?:\\.|[^"'\\\n])*+)["']|[\w$\x80-\xf7]+|\S""")
_STYLE = re.compile(
    rb"""(?P<comment>/\*.*?\*/|(?<![^\s;{}])//[^\n]*)|["'](?P<string>(?:\\.|[^"'\\\n])*+)["']"""
    rb"|(?P<caseless>\#[0-9a-fA-F]{3,8}\b(?![^;{}]*\{)|!important)|(?P<number>\d*\.?\d+)|[-\w\x80-\xf7]+|\S",
    re.S,
)
_INLINE = frozenset(b"a abbr b code em i img kbd label mark q s small span strong sub sup time u".split())
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_NO_SYMBOLS = Outline(
    None, {FILE_KEY: Symbol(FILE_KEY, "", "file", None, 1, 0, 1, 1, Fingerprint("", "", "", ""), "")}
)


@dataclass(slots=True)
class _Part:
    start: int
    end: int
    code: list[bytes] = field(default_factory=list)
    is_inline: bool = False


class Component:
    def __init__(self, source: bytes, grammar: Grammar) -> None:
        assert grammar.language.embedding is not None
        self._source, self._grammar, self._rules = source, grammar, grammar.language.embedding
        self._opening, self._closing = (each.encode() for each in self._rules.braces)
        self._text_end = re.compile(rb"</?[A-Za-z]|%b" % re.escape(self._opening))
        self._parts: list[_Part] = []
        self._comments: list[bytes] = []
        self._expressions: list[tuple[int, bytes]] = []
        self.grammar = grammar
        """The one that reads its scripts."""
        styles: list[_Part] = []
        scripts = bytearray(source.translate(_BLANK))
        layout, done, after_script = [], 0, 0
        for raw in _RAW.finditer(source):
            self._markup(done, raw.start())
            done = raw.end()
            if not raw["tag"]:
                self._comments += raw[0].split()
                continue
            self._markup(*raw.span("open"))
            if raw["tag"] == b"style" or b"json" in raw["open"]:
                styles += self._style(*raw.span("text"))
            else:
                if (lang := _LANG.search(raw["open"])) and lang[1].decode() in self._rules.dialects:
                    self.grammar = load(self._rules.dialects[lang[1].decode()], grammar.language.scheme)
                scripts[slice(*raw.span("text"))] = raw["text"]
                layout.append(source[after_script : raw.start("text")])
                after_script = raw.end("text")
        self._markup(done, len(source))
        self._parts += styles
        self._layout = [*layout, source[after_script:]]
        self.scripts = bytes(scripts)
        """The file with spaces in place of all but its scripts."""

    def with_outline(self, outline: Outline) -> Outline:
        """The outline of the scripts, with the rest in the file's node."""
        file = outline.symbols[FILE_KEY]
        own, code = file.fingerprint, [token for part in self._parts for token in part.code]
        fingerprint = replace(
            own,
            body=digest([own.body.encode(), *code]),
            doc=digest([own.doc.encode(), *self._comments])
            if self._comments or own.doc != NOTHING
            else NOTHING,
            layout=digest([own.layout.encode(), *self._layout]),
        )
        file = replace(file, fingerprint=fingerprint, tokens=file.tokens + letters(code))
        return replace(
            outline, language=self._grammar.language.name, symbols=outline.symbols | {FILE_KEY: file}
        )

    def with_statements(
        self, of_scripts: tuple[Statement, ...], first_line: int, last_line: int
    ) -> tuple[Statement, ...]:
        found = (*of_scripts, *self._statements(first_line, last_line))
        return tuple(sorted(found, key=lambda each: each.line))

    def with_uses(self, of_scripts: Uses) -> Uses:
        found = (*of_scripts.references, *self._references())
        return replace(of_scripts, references=tuple(sorted(found, key=lambda each: (each.line, each.column))))

    def _statements(self, first_line: int, last_line: int) -> Iterator[Statement]:
        for part in self._parts:
            line, end_line = self._line(part.start), self._line(part.end - 1)
            words = tuple(filter(None, map(readable, part.code)))
            if words and line <= last_line and first_line <= end_line:
                yield Statement(line, end_line, digest(part.code), words)

    def _references(self) -> Iterator[Reference]:
        for start, code in self._expressions:
            line = self._line(start)
            column = len(self._source[self._line_starts[line - 1] : start].decode("utf-8", "replace"))
            parsed, shift = _parsed(self._grammar, code)
            for use in uses_in(parsed, _NO_SYMBOLS).references if parsed else ():
                moved = use.column + (column - shift if use.line == 1 else 0)
                yield replace(use, line=line + use.line - 1, column=moved)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(each.end() for each in re.finditer(rb"\n", self._source))]

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _markup(self, at: int, end: int) -> None:
        source = self._source
        while at < end:
            if tag := _TAG_START.match(source, at, end):
                part = self._tag(tag, end)
            elif source.startswith(self._opening, at):
                part = _Part(at, at, is_inline=True)
                part.end = self._hole(at, end, part.code)
                part.is_inline = part.code[1:2] not in ([b"#"], [b":"], [b"/"])
            else:
                stop = found.start() if (found := self._text_end.search(source, at, end)) else end
                text = source[at:stop]
                start = stop - len(text.lstrip())
                part, at = _Part(start, start + len(text.strip()), _WORD.findall(text), True), stop
                if not part.code:
                    continue
            # Between `</b>` and `<i>` a space shows. Just inside a tag, formatters add and remove it.
            before = self._parts[-1] if self._parts else None
            if before and before.is_inline and part.is_inline and before.end < part.start:
                is_inside = part.code[0] == b"</" or (before.code[0] == b"<" and before.code[1] != b"img")
                part.code += [] if is_inside else [SPACE]
            self._parts.append(part)
            at = max(at, part.end)

    def _tag(self, tag: re.Match[bytes], end: int) -> _Part:
        source, at, code = self._source, tag.end(), [b"<" + tag[1], tag[2]]
        if not tag[1] and not tag[2].islower():
            self._expressions.append((tag.start(2), tag[2]))
        while (found := _IN_TAG.match(source, at, end)) and found["end"] is None:
            at = found.end()
            if found["other"] == self._opening:
                at = self._hole(at - 1, end, code)
            elif not found["equals"]:
                code.append(found["name"] or found["other"])
            else:
                at = self._attribute(found["name"], at, end, code)
        return _Part(tag.start(), found.end() if found else end, [*code, b">"], tag[2] in _INLINE)

    def _attribute(self, name: bytes, at: int, end: int, code: list[bytes]) -> int:
        """Adds its tokens to `code`, and says where it ends."""
        source, value = self._source, list[bytes]()
        quote = source[at : at + 1] if source[at : at + 1] in (b'"', b"'") else b""
        found = _VALUE.match(source, at, end)
        assert found is not None and found.lastindex is not None
        start, stop = found.span(found.lastindex)
        if self._rules.code_attributes and re.match(self._rules.code_attributes, name.decode("latin-1")):
            value, at = self._expression(start, stop), found.end()
        elif not self._rules.code_attributes and self._opening in source[start:stop]:
            stops = re.compile(rb"%b|%b" % (re.escape(self._opening), quote or rb"\s|/?>"))
            at += len(quote)
            while (found := stops.search(source, at, end)) and found[0] == self._opening:
                value += source[at : found.start()].split()
                at = self._hole(found.start(), end, value)
            stop = found.start() if found else end
            value, at = value + source[at:stop].split(), stop + len(quote)
        elif name == b"style":
            value, at = [token for part in self._style(start, stop) for token in part.code], found.end()
        else:
            value, at = [TEXT + each for each in source[start:stop].split()], found.end()
        # `a={a}` and `{a}` are one, as are `bind:a={a}` and `bind:a`.
        if value == [b"{", name.rpartition(b":")[2], b"}"]:
            code += [name] if b":" in name else value
        else:
            code += [name, b"=", OPEN, *value, CLOSE]
        return at

    def _hole(self, at: int, end: int, code: list[bytes]) -> int:
        """Adds the tokens of the code in braces, and says where it ends."""
        source, depth, stop = self._source, 0, end
        for found in _IN_BRACES.finditer(source, at, end):
            depth += (found[0] == b"{") - (found[0] == b"}")
            if not depth:
                stop = found.end()
                break
        start = at + len(self._opening)
        keyword = re.compile(self._rules.keywords.encode()).match(source, start, stop)
        words, start = (_WORD.findall(keyword[0]), keyword.end()) if keyword else ([], start)
        code += [b"{", *words, *self._expression(start, stop - len(self._closing) * (not depth)), b"}"]
        return stop

    def _expression(self, start: int, end: int) -> list[bytes]:
        self._expressions.append((start, self._source[start:end]))
        return _tokens(self._grammar, self._source[start:end])

    def _style(self, start: int, end: int) -> Iterator[_Part]:
        """A part for each selector and declaration."""
        part, last = None, start
        for found in _STYLE.finditer(self._source, start, end):
            kind, token = found.lastgroup, found[0]
            if kind == "comment":
                self._comments += token.split()
                continue
            if token != b";":
                part = part or _Part(found.start(), found.end())
                # `.a .b` is not `.a.b`.
                if part.code and token in b".#:[" and last < found.start() and part.code[-1] not in b",>+~:(":
                    part.code.append(SPACE)
                token = token.lower() if kind == "caseless" else token
                token = number(token).removesuffix(b".0") if kind == "number" else token
                part.code.append(TEXT + found["string"] if kind == "string" else token)
                part.end = last = found.end()
            if part and token in b";{}":
                if token == b"}" and len(part.code) > 1:
                    yield _Part(part.start, part.end, part.code[:-1])
                    part = _Part(found.start(), found.end(), [token])
                yield part
                part = None
        if part:
            yield part


def _parsed(grammar: Grammar, code: bytes) -> tuple[trees.ParsedSource | None, int]:
    """As an expression, statements or type parameters, with how many characters were put before it."""
    for before, after in ((b"(", b"\n)"), (b"", b""), (b"type _<", b"> = 0")):
        try:
            parsed = trees.parse(grammar, before + code + after)
        except trees.ParseRefused:
            break
        if not parsed.has_error:
            return parsed, len(before)
    return None, 0


@lru_cache(maxsize=10_000)
def _tokens(grammar: Grammar, code: bytes) -> list[bytes]:
    parsed, _ = _parsed(grammar, code)
    if parsed is None:  # as `item of items` is
        return [each[0] if each[1] is None else TEXT + each[1] for each in _LEXEME.finditer(code)]
    root = parsed.tree.root_node
    found = tokenise([root], parsed.source, grammar, layout_rules(grammar, root)).code
    while found[-1:] == [END] or (found[:1], found[-1:]) == ([OPEN], [CLOSE]):
        found = found[:-1] if found[-1] == END else found[1:-1]
    return found
