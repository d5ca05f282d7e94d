"""SQL, read by its words alone, so that every dialect has symbols.

    CREATE TABLE shop.orders (        the symbol `shop.orders`: its signature, and a statement
      id int REFERENCES users,        its body, a statement, and a use of `users`
    );
    ALTER TABLE users ...;            part of the file's node

A `CREATE` at the start of a line starts a command, so something left open spoils only its own.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from sidecar.syntax.fingerprint.hashes import NOTHING, OWN_NAME, digest, doc_digest, letters
from sidecar.syntax.language.settings import Language
from sidecar.syntax.model import WORD, Enclosure, Fingerprint, Outline, Reference, Statement, Uses
from sidecar.syntax.outline.keys import Entry, symbols_of

_Token = re.Match[str]
_QUOTES = '"`[]'
_LONGEST_HEAD = 24


@dataclass(slots=True)
class _Command:
    tokens: list[_Token] = field(default_factory=list)
    comments: list[_Token] = field(default_factory=list)
    kind: str = ""
    name: range = range(0)
    """Which tokens make its dotted name, if it defines one."""
    broken: bool = False


class Script:
    def __init__(self, text: str, language: Language) -> None:
        assert language.commands is not None
        self._text, self._language, self._rules = text, language, language.commands
        self._line_starts = [0, *(each.end() for each in re.finditer("\n", text))]
        lexing = language.lexing
        groups = {
            "comment": lexing.comments,
            "string": lexing.strings,
            "opening": lexing.openings,
            "quote": (self._rules.quotes,),
            "word": (r"\w+",),
        }
        pattern = "|".join(f"(?P<{name}>{'|'.join(patterns)})" for name, patterns in groups.items())
        self._tokens = list(re.finditer(rf"{pattern}|//|--|[<>!|:=]+|\S", text, re.M))
        self._commands = list(self._split())

    def outline(self, name: str, lines: int) -> Outline:
        members, code, comments, layout = [], list[bytes](), list[_Token](), []
        for command in self._commands:
            if command.name:
                members.append(self._entry(command))
            else:
                code += (*map(_value, command.tokens), b";") if command.tokens else ()
                comments += command.comments
                layout.append(self._text[slice(*_span(command))].encode())
        fingerprint = Fingerprint(NOTHING, digest(code), self._doc(comments), digest(layout))
        file = Entry("", "", "file", 0, 0, 0, fingerprint, letters(code), tuple(members), True)
        spans = [_span(each) for each in self._commands if each.broken]
        broken = tuple((self._line(start), self._line(end - 1)) for start, end in spans)
        unread = frozenset(word for start, end in spans for word in WORD.findall(self._text, start, end))
        return Outline(self._language.name, symbols_of(file, name, lines), broken, unread=unread)

    def statements(self, first_line: int, last_line: int) -> tuple[Statement, ...]:
        found = []
        for command in self._commands:
            start, end = _span(command)
            if self._line(start) > last_line or self._line(end) < first_line:
                continue
            enclosing: tuple[Enclosure, ...] = ()
            own = command.tokens[command.name[-1]] if command.name else None
            for tokens in filter(None, self._divided(command)):
                line, end_line = self._line(tokens[0].start()), self._line(tokens[-1].end() - 1)
                hashed = digest(OWN_NAME if each is own else _value(each) for each in tokens)
                if line <= last_line and first_line <= end_line:
                    words = tuple((each["string"] or "")[1:-1] or each[0] for each in tokens)
                    found.append(Statement(line, end_line, hashed, words, enclosing))
                enclosing = enclosing or (Enclosure(line, command.kind, hashed),)
        return tuple(found)

    def uses(self, outline: Outline) -> Uses:
        found = []
        for command in self._commands:
            tokens, within = command.tokens, None
            for at in range(1, len(tokens)):
                name = (
                    _dotted(tokens, at) if tokens[at - 1][0] != "." and at not in command.name else range(0)
                )
                is_called = bool(name) and name.stop < len(tokens) and tokens[name.stop][0] == "("
                if name and (is_called or tokens[at - 1][0].lower() in self._rules.before_uses):
                    *scope, last = (tokens[each][0].strip(_QUOTES) for each in name)
                    line, column = self._point(tokens[name[-1]])
                    within = within or outline.at_line(line)
                    found.append(Reference(last, ".".join(scope) or None, line, column, within.key))
        return Uses(tuple(found))

    def _split(self) -> Iterator[_Command]:
        rules, text, flags = self._rules, self._text, re.I | re.M
        starts, ends, closes = (re.compile(each, flags) for each in (rules.starts, rules.ends, rules.closes))
        delimiters = {";", *re.findall(rules.delimiter, text, flags)}
        command, quote, blocks, before = _Command(), "", 0, ""
        for token in self._tokens:
            word, at = token[0].lower(), token.start()
            if token["comment"]:
                if not command.tokens and command.comments and self._is_apart(command.comments[-1], token):
                    yield command
                    command = _Command()
                command.comments.append(token)
                continue
            starts_line = not quote and (not at or text[at - 1] == "\n")
            is_end = not quote and (word in delimiters and (word != ";" or blocks <= 0))
            is_end = is_end or bool(starts_line and ends.match(text, at))
            is_start = starts_line and command.tokens and starts.fullmatch(word)
            is_apart = not command.tokens and command.comments and self._is_apart(command.comments[-1], token)
            if is_end or is_start or is_apart:
                if command.tokens or command.comments:
                    yield self._finished(command)
                command, blocks = _Command(), 0
                if is_end:
                    continue
            command.tokens.append(token)
            if token["quote"] and (quote == word or (not quote and text.find(token[0], token.end()) >= 0)):
                quote = "" if quote else word
            elif not quote and token["opening"]:
                command.broken = True
            elif not quote and word in rules.opens and before != "end":
                blocks += self._named(command).kind in rules.routines
            elif not quote and blocks and token["word"] and closes.match(text, at):
                blocks -= 1
            before = word
        if command.tokens or command.comments:
            yield self._finished(command)

    def _is_apart(self, comment: _Token, token: _Token) -> bool:
        return self._text.count("\n", comment.end(), token.start()) > 1

    def _named(self, command: _Command) -> _Command:
        head = "".join(f"{each[0].lower().replace(' ', '_')} " for each in command.tokens[:_LONGEST_HEAD])
        if found := re.match(self._rules.definition, head):
            command.kind = self._rules.kinds.get(found["kind"], found["kind"])
            command.name = _dotted(command.tokens, found[0].count(" "))
        return command

    def _finished(self, command: _Command) -> _Command:
        marks = [each[0] for each in command.tokens]
        command.broken |= marks.count("(") != marks.count(")")
        return self._named(command)

    def _body_start(self, command: _Command) -> int:
        depth, is_routine = 0, command.kind in self._rules.routines
        for at in range(command.name.stop, len(command.tokens)):
            word = command.tokens[at][0].lower()
            if not depth and (word in self._rules.body_starts or (word == "(" and not is_routine)):
                return at
            depth += (word == "(") - (word == ")")
        return len(command.tokens)

    def _divided(self, command: _Command) -> Iterator[list[_Token]]:
        """A definition's header, and then each item of its list or command of its body."""
        tokens = command.tokens
        start = self._body_start(command) if command.name else len(tokens)
        is_list = start < len(tokens) and tokens[start][0] == "("
        cuts, depth = [-1, start], 0
        for at in range(start, len(tokens)):
            word = tokens[at][0]
            depth += (word == "(") - (word == ")")
            if word == ";" or tokens[at]["quote"] or (is_list and (word, depth) in ((",", 1), (")", 0))):
                cuts.append(at)
        return (tokens[first + 1 : last] for first, last in pairwise([*cuts, len(tokens)]))

    def _entry(self, command: _Command) -> tuple[int, Entry]:
        tokens, (start, end) = command.tokens, _span(command)
        path = [tokens[at][0].strip(_QUOTES) for at in command.name]
        code = [OWN_NAME if at == command.name[-1] else _value(each) for at, each in enumerate(tokens)]
        body, layout = self._body_start(command), digest([self._text[start:end].encode()])
        fingerprint = Fingerprint(
            digest(code[:body]), digest(code[body:]), self._doc(command.comments), layout
        )
        first, (line, column) = self._line(start), self._point(tokens[command.name[-1]])
        place = (line - first, column, self._line(end - 1) - first)
        return first - 1, Entry(
            path[-1], ".".join(path), command.kind, *place, fingerprint, letters(code), broken=command.broken
        )

    def _doc(self, comments: list[_Token]) -> str:
        return doc_digest([each[0].encode() for each in comments], self._language)

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _point(self, name: _Token) -> tuple[int, int]:
        line = self._line(name.start())
        return line, name.start() + bool(name["string"]) - self._line_starts[line - 1]


def _value(token: _Token) -> bytes:
    return (token[0].lower() if token["word"] else token[0]).encode()


def _span(command: _Command) -> tuple[int, int]:
    ends = [*command.tokens[:1], *command.tokens[-1:], *command.comments]
    return min(each.start() for each in ends), max(each.end() for each in ends)


def _dotted(tokens: list[_Token], at: int) -> range:
    """The parts of the name that starts at a token, without the dots between them."""
    end = at
    while end < len(tokens) and (
        tokens[end]["word"] or (tokens[end]["string"] and tokens[end][0].strip(_QUOTES)[:1] not in "'")
    ):
        if end + 1 == len(tokens) or tokens[end + 1][0] != ".":
            return range(at, end + 1, 2)
        end += 2
    return range(0)
