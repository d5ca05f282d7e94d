"""The names and paths in some prose: in backticks, as the targets of links, and as `@file` imports."""

import re
from collections.abc import Iterator
from posixpath import basename

from sidecar.documents.text.model import Mention
from sidecar.documents.text.wording import OTHER, THIS, sentence_of
from sidecar.syntax.language.settings import language_of

_CODE = (
    r"(?P<role>:[\w:]{1,30}:)?(?<![`\\])"
    r"(?P<ticks>`{1,3})(?!`)(?P<code>(?s:.){1,500}?)(?<!`)(?P=ticks)(?!`)_{0,2}"
)
_LINK = r"\]\(\s*(?:<(?P<spaced>[^<>\n]{1,500})>|(?P<link>(?:[^\s()]|\([^\s()]*\)){1,500}))[^()\n]{0,200}\)"
_DEFINITION = r"^ {0,3}\[[^\]^\n]{1,200}\]: +(?:<(?P<enclosed>[^<>\n]+)>|(?P<defined>[^\s<]+))"
_ATTRIBUTE = r"""\b(?:src|href)=["'](?P<attribute>[^"'\n]{1,500})(?=["'])"""
_IMPORT = r"(?<![^\s(])@(?P<imported>[\w./-]+\.\w+)"
_MARKED = re.compile(rf"<!--(?s:.){{0,2000}}?-->|{_CODE}|{_LINK}|{_DEFINITION}|{_ATTRIBUTE}|{_IMPORT}", re.M)
_QUOTED = re.compile(
    r"`[^`\n]+`|\][(:] *[^)\n]+|@[\w./-]+|(?:src|href)=\S+"
    r"|(?i:globs|paths|applyTo):.*(?:\n[ \t-].*)*"
)
_GLOB_START = re.compile(r"(?<![\w./*{-])(?:[\w.-]+/)+(?=[\w.-]*[*{])")
_RECEIVER = re.compile(r"\(\*?\w+\)\.")

_PATH = re.compile(
    r"@?(?P<path>[\w.+$\[\]()/\\-][\w.+@$\[\]()/\\-]*?)(?::\d[\d:,-]*|#.*|::?(?P<key>[^\W\d]\S*))?"
)
_NAME = r"[^\W\d][\w$]*"
_SYMBOL = re.compile(
    rf"(?:new |await |class |def |[@&*#.$<\[]|::)?(?P<name>{_NAME}(?:(?:\.|::|#|->|\\){_NAME})*)"
    r"(?:[!?]|<[^<>]*>|\[\w*\])?(?P<call>\(.*\))?(?: ?/?>|\]|;)?",
    re.S,
)
_EXTENSION = re.compile(
    r"\.(?:txt|cfg|ini|conf|env|lock|html?|s?css|xml|csv|proto|graphql|mdx|mdc|svg|png|jpe?g|gif|pdf|erb|j2"
    r"|ipynb|gradle|properties|mod|sum|ps1|bat|csproj|sln|nix|mk|cmake|plist|tmpl|example|prisma|dart)$",
    re.I,
)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:|//|#", re.I)
_CURSOR_LINK = "mdc:"
_CODE_ROLES = re.compile(r":(?:\w+:)?(?:func|meth|class|attr|data|exc|obj|mod|const|type|macro|file|code):")
_REACH = 300
"""How much of the text on either side of a mention can bear on it."""


def quoted_words(text: str) -> frozenset[str]:
    """At least the words of all mentions, at a small part of the cost of finding those."""
    return frozenset(re.findall(r"\w+", " ".join(_QUOTED.findall(text))))


def mentions_in(prose: str, first_line: int, *, is_rst: bool = False) -> Iterator[Mention]:
    found = list(_MARKED.finditer(prose))
    # The wording around a mention is judged with each piece of code reduced to one mark.
    pieces = [
        prose[a.end() if a else 0 : b.start() if b else None]
        for a, b in zip([None, *found], [*found, None], strict=True)
    ]
    masked, at, line, counted = OTHER.join(pieces), -1, first_line, 0
    for marked, piece in zip(found, pieces, strict=False):
        at += len(piece) + 1
        around = f"{masked[max(at - _REACH, 0) : at]}{THIS}{masked[at + 1 : at + _REACH]}"
        for start, mention in _named_by(marked, is_rst):
            line, counted = line + prose.count("\n", counted, start), start
            yield mention._replace(
                line=line,
                column=start - prose.rfind("\n", 0, start) - 1,
                sentence=sentence_of(around),
            )


def folders_of_globs(front_matter: str) -> Iterator[Mention]:
    """A rule for `src/api/**` stops applying, unnoticed, once that folder has moved."""
    for number, line in enumerate(front_matter.split("\n"), 1):
        for folder in _GLOB_START.finditer(line):
            yield Mention("path", folder[0], number, folder.start())


def _named_by(marked: re.Match[str], is_rst: bool) -> Iterator[tuple[int, Mention]]:
    """Each with where it starts in the prose."""
    if (code := marked["code"]) is not None:
        start, role = marked.start("code"), marked["role"] if is_rst else None
        if (
            is_rst
            and len(marked["ticks"]) == 1
            and (target := re.fullmatch(r"(?s).*\s<(.+)>|[~!]?\.?(.+)", code))
        ):
            if marked[0].endswith("_") or (role and not _CODE_ROLES.fullmatch(role)):
                return
            start, code = start + target.start(target.lastindex or 0), target[target.lastindex or 0]
        for offset, mention in _in_code(code):
            yield start + offset, mention._replace(is_called=mention.is_called or bool(role))
    elif marked.lastgroup and not is_rst:
        start, address = marked.start(marked.lastgroup), marked[marked.lastgroup]
        if address.startswith(_CURSOR_LINK):
            start, address = start + len(_CURSOR_LINK), address.removeprefix(_CURSOR_LINK)
        path = re.split(r"[#?]|:\d+$", address, maxsplit=1)[0]
        if not _SCHEME.match(address) and path.strip("./"):
            link = Mention("path", path, 0, 0, is_link=True, is_import=marked.lastgroup == "imported")
            if marked.string.endswith(f"[{path}", 0, marked.start()):  # its label repeats it
                yield marked.start() - len(path), link
            yield start, link


def _in_code(code: str) -> Iterator[tuple[int, Mention]]:
    text = code.strip()
    start, path = code.find(text), _PATH.fullmatch(text)
    if path and _is_path(path["path"]):
        yield start + path.start("path"), Mention("path", path["path"], 0, 0)
        if path["key"] and (symbol := _SYMBOL.fullmatch(path["key"])):
            name = Mention("symbol", symbol["name"], 0, 0, is_called=True)
            yield start + path.start("key") + symbol.start("name"), name
    elif " " not in text and (folder := _GLOB_START.match(text)):
        yield start, Mention("path", folder[0], 0, 0)
    elif symbol := _SYMBOL.fullmatch(text, receiver.end() if (receiver := _RECEIVER.match(text)) else 0):
        if len(symbol["name"]) > 1:
            is_called = bool(symbol["call"] or receiver)
            yield start + symbol.start("name"), Mention("symbol", symbol["name"], 0, 0, is_called=is_called)
    else:  # a command, such as `python scripts/seed.py --all`
        for word in re.finditer(r"(?<!\S)[\w.][\w./-]*/[\w.-]+(?![^\s:])", code):
            if _has_extension(word[0]) or word[0].startswith("./"):
                yield word.start(), Mention("path", word[0], 0, 0, is_in_command=True)


def _is_path(text: str) -> bool:
    """`/users/me` is an endpoint, and `App\\Models\\User` a class."""
    if not re.search(r"\w", text) or text.count("(") != text.count(")") or text.endswith(")"):
        return False
    if text.startswith("/") or "\\" in text:
        return _has_extension(text)
    return "/" in text or _has_extension(text) or bool(re.match(r"\.[a-z][a-z_.-]+$", text))


def _has_extension(path: str) -> bool:
    name = basename(path)
    return bool(language_of(name) or _EXTENSION.search(name)) and name.rfind(".") != 0
