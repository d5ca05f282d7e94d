"""Values that only their name marks as secret, told apart from code that merely handles secrets."""

import re
from collections.abc import Iterator

_NAME = re.compile(r"(?<![\w.-])[\w.-]++(?=\\?[\"']?\]?[ \t]{0,40}+[:=])|(?<![\w.-])--[\w-]++(?= )", re.ASCII)
_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:^|_)(?:pass|auth)|_pwd|_pat"
    r"|(?:api|access|secret|private|signing|encryption|master|auth|account|app|license|service_role)_?key)"
    r"(?:_(?:base|value|id|b64|base64|hex|prod|production|dev|test|staging|\d+))?$"
)
_HARMLESS_NAME = re.compile(
    r"(?:^|_)(?:(?:page|next|eos|bos|pad|unk|sep|cls|mask|cancellation)_token|token_id|secret_id"
    r"|(?:first|second|last|proxy|render|single|compiler)_pass|_?old_?pwd)$|^pass$"
)
_OPERATOR = re.compile(
    r"\\?[\"']?\]?(?:: ?[A-Za-z&][\w\[\]| ]{1,30}?(?= =))?"  # the name's closing quote, and a type
    r"(?P<operator>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+| (?!-))"
)
_QUOTED = re.compile(
    r"[rb]?(?:\"\"\"(?P<a>(?:[^\"]++|\"(?!\"\"))++)\"\"\"|'''(?P<b>(?:[^']++|'(?!''))++)'''"
    r"|\"(?P<c>(?:[^\"\\\n]|\\.)*+)(?:\"|$)|'(?P<d>(?:[^'\\\n]|\\.|'')*+)(?:'|$)"
    r"|\\\"(?P<e>(?:[^\"\\\n]|\\[^\"\n])*+)\\\")",
    re.MULTILINE,
)
_BLOCK = re.compile(r"[|>][+-]?\r?\n(?P<indent>[ \t]++)(?P<value>[^\r\n]++(?:\r?\n(?P=indent)[^\r\n]++)*+)")
_BARE = re.compile(r"(?:[^\s\"'`&\\]|&(?!&|\w{1,40}=)|\\(?![nr\"]))++")
_REST_OF_LINE = re.compile(r"(?: ++[^\s#]\S*+)*+")
_LINE_START = re.compile(r"(?:\A|\n)[ \t]*+(?:- )?\Z")
_LINE_END = re.compile(r"[ \t]*+(?:\r?\n|#|\Z)")

_PLACEHOLDER = re.compile(
    r"\[redacted\].*|\$[{(].*|\$[a-z_]\w*|\{.*\}|\{\{.*|<[a-z]+|<.*>|%\(?\w+\)?[s%]?|[x*.…_-]*"
    r"|\w{0,8}(?:\.{3}|…|\*{3,}|_)|your[_ -].*"
    r"|pass(?:word)?|secret|token|true|false|none|null|nil|undefined",
    re.IGNORECASE | re.DOTALL,
)
_NOT_A_VALUE = re.compile(
    r"str|string|bytes|bool|boolean|int|number|any|object|text|required|optional|yes|write|read|inherit"
    r"|include|omit|same-origin|await|lambda|function|self|this|enabled|disabled",
    re.IGNORECASE,
)
# A call, an index, a generic type, an attribute, a path, or a bracket that opens a literal.
_EXPRESSION = re.compile(
    r"[*&!@]?[A-Za-z_][\w.:?>-]*+[(\[<]|[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]+)++$|[a-z_.]++\)[.\[]|\*\(|[(\[{]|[~.]*/[a-z.]+/"
)
_WORDS = re.compile(
    r"[*&@:]?_*+(?:[A-Z]{0,4}[a-z]{2,}+|[A-Z]{2,}+)(?:_?[A-Z][a-z]++|_[a-z]++|_[A-Z]++)*+T?\d?"
)
_MIN_LENGTH = 4

_LONG_VALUE = re.compile(r"(?<![\w+/-])(?!(?<=:)-)[\w+/-]{20,}+={0,2}+(?!\.\w|\()", re.ASCII)
_NAME_BEFORE = re.compile(r"(?<![\w-])(?P<name>[\w-]++)[\s\"'`*:=,\[\]\\]++(?:value: [\"']?)?\Z", re.ASCII)
_HINTING_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|secret|token|credential|pwd)s?(?:_|$)|._keys?(?:_|$)"
)
_NOT_HINTING = re.compile(
    r"(?:^|_)(?:pub|public|publishable|cache|primary|foreign|partition|sort|idempotency|page|next"
    r"|id|hash|sha\d*|commit|fingerprint|name|file|path|url)(?:_|$)"
)


def is_placeholder(value: str) -> bool:
    """A variable, a template's slot or a mask, standing where a secret would."""
    return _PLACEHOLDER.fullmatch(value) is not None


def named_values(text: str) -> Iterator[tuple[int, int]]:
    """The spans of secret-named values in shell, JSON, YAML, TOML, query strings and source code."""
    position = 0
    while name := _NAME.search(text, position):
        position = name.end()
        is_expansion = text.endswith("${", 0, name.start())  # `${TOKEN:-…}` assigns nothing
        if is_expansion or not is_secret_name(name[0]) or not (operator := _OPERATOR.match(text, position)):
            continue
        if quoted := _QUOTED.match(text, operator.end()):
            group = quoted.lastgroup or 0
            # In `"password: " + x`, the quote closes a string instead of opening one.
            closes = text[name.start() - 1 : name.start()] == text[operator.end()] != text[name.end()]
            spells_name = re.sub(r"\W", "_", quoted[group]).upper() == name[0]  # an enumeration's member
            if not closes and not spells_name and is_literal(quoted[group]):
                position = quoted.end()
                yield quoted.span(group)
        elif block := _BLOCK.match(text, operator.end()):
            position = block.end()
            if is_literal(block["value"]):
                yield block.span("value")
        elif bare := _BARE.match(text, operator.end()):
            end = _end_of_secret(text, name, operator["operator"], bare)
            # Code may hold another assignment, as in `auth=Login(password=…)`; look into a short one only.
            position = end or max(position, bare.end() - 200)
            if end:
                yield bare.start(), end


def random_values(text: str) -> Iterator[tuple[int, int]]:
    """The spans of values so random that a hint in the name before them is enough, whatever the form."""
    for value in _LONG_VALUE.finditer(text):
        before = _NAME_BEFORE.search(text, max(value.start() - 100, 0), value.start())
        words = _words_of(before["name"]) if before else ""
        if before and _HINTING_NAME.search(words) and not _NOT_HINTING.search(words):
            is_hex_key = before["name"].isupper() and re.fullmatch("[0-9a-f]{32}|[0-9a-f]{64}", value[0])
            if is_hex_key or _looks_random(value[0]):
                yield value.span()


def _looks_random(value: str) -> bool:
    """Both cases and digits, and mostly not words: no hash, UUID or identifier."""
    if re.search("Key|Token|Secret|Password", value):  # a type, such as Ed25519PrivateKey
        return False
    in_words = sum(map(len, re.findall("[a-z]{3,}|[A-Z]{4,}", value)))
    return all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]")) and 2 * in_words < len(value)


def _words_of(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name[-60:].lstrip("-")).lower()


def is_secret_name(name: str) -> bool:
    words = _words_of(name)
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def is_literal(value: str) -> bool:
    return (
        len(value) >= _MIN_LENGTH
        and not is_placeholder(value)
        and not _NOT_A_VALUE.fullmatch(value)
        and not value.startswith((" ", ")", ","))
    )


def _end_of_secret(text: str, name: re.Match[str], operator: str, bare: re.Match[str]) -> int | None:
    """Where an unquoted value ends, or None if it is code or prose."""
    value = bare[0].rstrip(",;:.)}]")
    end = bare.start() + len(value)
    if not is_literal(value) or is_placeholder(bare[0]):
        return None
    in_shell = operator == "=" and name[0].isupper()
    if _EXPRESSION.match(value) and not (in_shell and re.search(r"\d", value) and "(" not in value):
        return None
    if not _WORDS.fullmatch(value):
        return end if in_shell or len(value) >= 6 else None
    # Plain words may as well be a variable, a type or prose, so the form around them decides.
    if in_shell or (name[0].startswith("--") and operator == "="):
        return None if bare[0].endswith((",", ")")) else end
    has_digit = value[-1].isdigit()
    if is_secret_name(value) and not value.isalpha() and not has_digit:
        return None
    if has_digit and len(value) >= 7 and "_" not in value:
        return end
    starts_line = _LINE_START.search(text[max(name.start() - 80, 0) : name.start()])
    if operator == "=":
        return end if end == bare.end() and (starts_line or text[name.start() - 1] in "?&") else None
    if not starts_line or operator.strip() != ":" or end != bare.end() or not value.islower():
        return None
    if _LINE_END.match(text, end):
        return end
    # A YAML pass phrase. Prose would start with a capital, and `token: …` is too often a docstring's line.
    rest = _REST_OF_LINE.match(text, end)
    is_phrase = name[0].islower() and "pass" in name[0] and value not in ("the", "their", "user")
    return rest.end() if rest and is_phrase else None
