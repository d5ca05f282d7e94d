"""Outlines code that leaves nothing open, but that the grammar cannot read: it is compared token by token.

`masking.py` hides enough of it for the rest to parse. The tree then has every symbol, and lacks some tokens.
So each symbol with a mask gets all the tokens of its text added to its fingerprint, as the lexer finds them.
"""

import re

from msgspec.structs import replace

from sidecar.syntax.fingerprint.hashes import END, NOTHING, OWN_NAME, TEXT, digest
from sidecar.syntax.fingerprint.tokens import readable
from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.language.lexer import CLOSERS
from sidecar.syntax.model import FILE_KEY, WORD, Outline, Statement, Symbol, mixed
from sidecar.syntax.parse import parentheses
from sidecar.syntax.parse.indentation import Lines, RowRange
from sidecar.syntax.parse.masking import Masked, MaskedItems, mask
from sidecar.syntax.parse.masks import error_nodes
from sidecar.syntax.parse.trees import ParsedSource, Source, parse_masked, top_level_runs

_JUMPS = (b"return", b"yield", b"break", b"continue")
_LINE_END = re.compile(rb"[ \t]*[;}\n]")


def with_masks(parsed: Source, earlier: ParsedSource | None) -> tuple[ParsedSource, MaskedItems] | None:
    """None if the code leaves something open. `earlier` saves time, and never changes the result."""
    masked = _mask_parts(parsed.grammar, parsed.shown)
    if masked is None:
        return None
    result = parse_masked(parsed, masked.shown, earlier) if earlier else None
    if result is None or result.has_error:
        result = parse_masked(parsed, masked.shown, None)
        if result.has_error and not parsed.grammar.lexer.is_closed(parsed.shown):
            return None
        rows = ((each.start_point[0], each.end_point[0]) for each in error_nodes(result.tree.root_node))
        return result, (*masked.items, *((each, each) for each in rows))
    return result, masked.items


def _mask_parts(grammar: Grammar, shown: bytes) -> Masked | None:
    """Looks only at the top-level parts that fail to parse."""
    if grammar.language.macros or grammar.language.lexing.prelude:  # no part can be parsed alone
        return mask(grammar, shown)
    runs = top_level_runs(grammar, shown)
    texts, items, row = [], [], 0
    for text, fails in runs:
        if fails:
            if (masked := mask(grammar, text)) is None:
                # Another run may close what this one opens.
                return mask(grammar, shown) if sum(fails for _, fails in runs) > 1 else None
            text = masked.shown
            items += [((row + a, row + b), (row + c, row + d)) for (a, b), (c, d) in masked.items]
        texts.append(text)
        row += text.count(b"\n") + 2
    return Masked(b"\n\n".join(texts), tuple(items))


def compared_by_tokens(parsed: ParsedSource, symbols: dict[str, Symbol], items: MaskedItems) -> Outline:
    """The outline of code that leaves nothing open, in which nothing is broken."""
    grammar = parsed.grammar
    doubtful = [each for each in symbols.values() if each.broken]
    if not (items or doubtful):
        return Outline(grammar.language.name, symbols)
    lines = Lines(parsed.source, grammar.lines)
    symbols = symbols | {each.key: replace(each, broken=False) for each in doubtful}
    for item, _ in items:
        _widen(symbols, item, lines)
    for key in owners(symbols, [rows for _, rows in items]):
        symbols[key] = _with_tokens(grammar, symbols[key], _own_text(symbols, symbols[key], lines))
    ranges = {(first + 1, last + 1) for _, (first, last) in items}
    # These parse, but `const a =` with a blank line after it is half typed, and has swallowed its neighbour.
    loose = set() if parsed.has_error else {(each.start_line, each.end_line) for each in doubtful}
    text = b"\n".join(lines.text((first - 1, last - 1)) for first, last in loose).decode("utf-8", "replace")
    unread = frozenset(WORD.findall(text))
    return Outline(grammar.language.name, symbols, unread=unread, unreadable=tuple(sorted(ranges | loose)))


def _widen(symbols: dict[str, Symbol], item: RowRange, lines: Lines) -> None:
    """A mask over a symbol's first or last lines has left them outside it."""
    first, last = item[0] + 1, item[1] + 1
    named = [each for each in symbols.values() if each.key and first <= each.line <= last]
    outermost = [each for each in named if each.parent == named[0].parent]
    if len(outermost) == 1 and lines.indent(outermost[0].line - 1) <= lines.indent(item[0]):
        [symbol] = outermost
        symbols[symbol.key] = replace(
            symbol, start_line=min(symbol.start_line, first), end_line=max(symbol.end_line, last)
        )
    above = (lines.code_row(item[0], -1) or 0) + 1
    for symbol in symbols.values():
        is_cut_short = symbol.key and symbol.line < first and above <= symbol.end_line < last
        if is_cut_short and lines.indent(symbol.line - 1) < lines.indent(item[0]):
            symbols[symbol.key] = replace(symbol, end_line=last)


def owners(symbols: dict[str, Symbol], ranges: list[RowRange]) -> set[str]:
    """The keys of the symbols that have code of their own in the rows."""
    found = set()
    for first, last in {(first + 1, last + 1) for first, last in ranges}:
        around = [s for s in symbols.values() if not s.key or (s.start_line <= last and first <= s.end_line)]
        covered = {each.parent for each in around if each.start_line <= first and last <= each.end_line}
        found |= {
            each.key
            for each in around
            if not (each.container and each.key in covered) or (each.key and first <= each.line <= last)
        }
    return found


def _own_text(symbols: dict[str, Symbol], symbol: Symbol, lines: Lines) -> bytes:
    rows = set(range(symbol.start_line - 1, min(symbol.end_line, len(lines.lines))))
    for member in symbols.values() if symbol.container else ():
        if member.parent == symbol.key:
            rows.difference_update(range(member.start_line - 1, member.end_line))
    if symbol.key != FILE_KEY:
        rows.add(symbol.line - 1)
    return b"\n".join(lines.lines[row] for row in sorted(rows))


def _with_tokens(grammar: Grammar, symbol: Symbol, text: bytes) -> Symbol:
    name = symbol.name.encode()
    tokens = _tokens(grammar, text)
    for index, token in enumerate(tokens) if symbol.key != FILE_KEY else ():
        is_another = index > 1 and tokens[index - 1] == b"." and tokens[index - 2] not in grammar.selves
        if token in (name, TEXT + name) and not is_another:
            tokens[index] = OWN_NAME
    body = _start_of_body(tokens, grammar) if symbol.key != FILE_KEY else 0
    hashes = symbol.fingerprint
    # Masks move with the layout, so the tree counts only for what tokens cannot show: members, indentation.
    of_tree = hashes.body if symbol.container or grammar.language.lexing.indented else NOTHING
    hashes = replace(
        hashes,
        signature=mixed(hashes.signature, digest([END, *tokens[:body]])) if body else hashes.signature,
        body=mixed(of_tree, digest([END, *tokens[body:]])),
        layout=digest([hashes.layout.encode(), text]),
    )
    return replace(symbol, fingerprint=hashes)


def _tokens(grammar: Grammar, text: bytes) -> list[bytes]:
    """Without what formatters most often change: quotes, trailing commas, semicolons, spare parentheses."""
    language = grammar.language
    quotes = b"" if "'" in language.strings.raw or language.macros or not language.strings.kinds else b"'\""
    tokens: list[bytes] = []
    spans = list(grammar.lexer.spans(text))
    spare = parentheses.spare(text, spans, language.lexing.spare_parentheses)
    for start, end in (span for index, span in enumerate(spans) if index not in spare):
        token = text[start:end]
        if token in CLOSERS.values() and tokens[-1:] == [b","]:
            tokens.pop()
        if len(token) > 1 and token[0] in quotes:
            tokens.append(TEXT + token[1:-1])
        elif token != b";" or not language.optional_semicolons:
            tokens.append(token)
        if language.optional_semicolons and token in _JUMPS and _LINE_END.match(text, end):
            tokens.append(END)
    return tokens


def _start_of_body(tokens: list[bytes], grammar: Grammar) -> int:
    """The first `{` or `=` after the name and outside brackets, or the `:` before a block or a value."""
    has_colon = grammar.language.lexing.indented or grammar.language.data.pairs
    marks = (b"{", b"=", b":") if has_colon else (b"{", b"=")
    name, depth = tokens.index(OWN_NAME) if OWN_NAME in tokens else 0, 0
    for index, token in enumerate(tokens):
        is_initialiser = grammar.language.macros and tokens[index - 1 : index + 1] == [b")", b":"]
        if index > name and not depth and (token in marks or is_initialiser):
            return index
        depth += (token in CLOSERS) - (token in CLOSERS.values())
    return 0 if grammar.language.lexing.indented else len(tokens)


def with_masked_tokens(
    statements: tuple[Statement, ...], parsed: ParsedSource, outline: Outline, first_line: int, last_line: int
) -> tuple[Statement, ...]:
    """Adds the tokens of each masked line to the statements there, or makes a statement of them."""
    wanted = [(a, b) for a, b in outline.unreadable if a <= last_line and first_line <= b]
    wanted += [
        (a, b) for a, b in outline.unreadable if any(s.line <= b and a <= s.end_line for s in statements)
    ]
    if not wanted:
        return statements
    source, shown, found = parsed.source.split(b"\n"), parsed.shown.split(b"\n"), list(statements)
    for line in sorted({line for first, last in wanted for line in range(first, min(last, len(source)) + 1)}):
        if source[line - 1] == shown[line - 1]:
            continue
        tokens = _tokens(parsed.grammar, source[line - 1])
        words = tuple(filter(None, map(readable, tokens)))
        there = [index for index, each in enumerate(found) if each.line <= line <= each.end_line]
        for index in there:
            was = found[index]
            spelt = words if was.line == was.end_line else was.words + words
            found[index] = replace(was, digest=digest([was.digest.encode(), *tokens]), words=spelt)
        if tokens and not there and first_line <= line <= last_line:
            found.append(Statement(line, line, digest(tokens), words))
    return tuple(sorted(found, key=lambda statement: statement.line))
