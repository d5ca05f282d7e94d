"""Secrets whose name stands apart from them, or means a secret only in one kind of text.

    - name: DB_PASSWORD              define('DB_PASSWORD', '…')          Server=db;Uid=sa;Pwd=…
      value: …                       os.getenv("DB_PASSWORD", "…")

These forms say that the value is a literal, so even a plain word counts.
"""

import re
from collections.abc import Iterator
from itertools import product

from sidecar.text.named_secrets import is_literal, is_placeholder, is_secret_name

_NAME = r"(?P<name>[\w.:/-]{1,100}+)"
_QUOTE = r"\\?[\"'`]"
_QUOTED_NAME = rf"{_QUOTE}{_NAME}{_QUOTE}"
_STRING = (
    r"(?:[rbu]?\"(?P<double>(?:[^\"\\\n]|\\.){1,500}+)\"|[rbu]?'(?P<single>(?:[^'\\\n]|\\.|''){1,500}+)'"
    r"|\\\"(?P<escaped>[^\"\\\n]{1,500}+)\\\")"
)
_WORD = r"(?P<word>[^\s\"'`,{}\[\]|>&*#][^\s,}]{0,500}+)"
_REST_OF_WORD = r"(?:(?!\\n\W)\S){0,500}+"
_LINE = rf"(?P<line>[^\s\"'`{{\[|>&*#=]{_REST_OF_WORD}(?: {{1,9}}+[^\s#\\]{_REST_OF_WORD}){{0,20}}+)"
_SPACE = r"[ \t]{1,40}+"
_GAP = r"(?:\s|\\[nr]){0,200}+"
# What a diff, a quotation, a comment or a numbered listing puts before each line.
_MARGIN = r"[ \t]{0,80}+(?:(?:[+>#]|-(?=  |[A-Z])|\d{1,6}+[\t:→])[ \t]{0,80}+)?"
_NEXT_LINE = rf"(?:[ \t]{{0,80}}+(?:#[^\n]{{0,200}}+)?(?:\r?\n|\\n)){{1,4}}{_MARGIN}"
_NAME_KEY = rf"(?<![\w-])(?i:name|(?:parameter)?key)(?:{_QUOTE})?{_GAP}(?:=>|[:=]){_GAP}"
_VALUE_KEY = rf"(?i:(?:parameter)?value)(?:{_QUOTE})?{_GAP}(?:=>|[:=]){_GAP}"
_BETWEEN = rf"{_GAP},?{_GAP}(?:[\w:]{{1,30}}+=\"[^\"<>]{{0,80}}+\"{_GAP}){{0,3}}?(?:{_QUOTE})?"
_YAML_NAME = rf"(?:name|key): {{1,40}}+[\"']?{_NAME}[\"']?"
_TEXT = r"(?P<text>[^<\s][^<\n]{0,500}+)<"
_READS_SETTING = (
    r"(?:\b(?i:define|config|(?:get|set|put|lookup|fetch)?_?env(?:_?or)?(?:_?default)?|[gs]etProperty)"
    r"|\b(?i:env|environ|getenv\(\)|config|settings)\.(?:get|fetch|setdefault|pop|str|getOrDefault)"
    r"|\b[GS]etEnvironmentVariable|\benv::var)"
)
_OR_ELSE = (
    rf"{_GAP}(?:\|\|=?|\?\?=?|\?:|or\b|\{{|\.(?:unwrap_or|unwrap_or_else|getOrElse|orElse)\((?:\|_\|)?){_GAP}"
)

_PAIRS = (
    # Kubernetes, and its like in JSON, HCL and XML's attributes, in either order.
    rf"{_NAME_KEY}{_QUOTED_NAME}{_BETWEEN}{_VALUE_KEY}{_STRING}",
    rf"(?<![\w-]){_VALUE_KEY}{_STRING}{_BETWEEN}{_NAME_KEY}{_QUOTED_NAME}",
    rf"\b{_YAML_NAME}{_NEXT_LINE}value: {{1,40}}+(?:{_STRING}|(?:[|>]-?{_NEXT_LINE})?{_LINE})",
    rf"- value: {{1,40}}+(?:{_STRING}|{_LINE}){_NEXT_LINE}{_YAML_NAME}",
    rf"\{{ ?name: {_NAME}, {{0,9}}+value: (?:{_STRING}|{_WORD})",
    # XML's elements: Java's properties, .NET's settings, Hadoop and property lists.
    rf"<(?:entry|prop|property|setting|param|parameter) (?:key|name)={_QUOTED_NAME}[^<>]{{0,80}}+>"
    rf"(?:{_GAP}<value>)?{_TEXT}",
    rf"<(?:param-)?(?:name|key)>{_NAME}</[\w-]{{3,10}}+>{_GAP}<(?:(?:param-)?value|string)>{_TEXT}",
    # Dockerfiles, other shells and C.
    rf"(?:^|(?<=\\n)|(?<=\d :)){_MARGIN}(?:ENV|setenv|setx){_SPACE}{_NAME}{_SPACE}(?:{_STRING}|{_LINE})",
    rf"`ENV {_NAME} (?P<text>[^\"'`\n]{{1,500}}+)`",
    rf"\b(?:ENV|ARG) {{1,40}}+{_NAME}=(?:{_STRING}|{_WORD})",
    rf"(?:#define|\bENV){_SPACE}{_NAME}{_SPACE}{_STRING}",
    # A constant's value, or a variable's default.
    rf"{_READS_SETTING} ?\({_GAP}(?:key=)?{_QUOTED_NAME}{_GAP},{_GAP}(?:default ?[=:] ?)?{_STRING}",
    rf"(?:{_READS_SETTING}\(|\b(?i:_?env|environ)\[){_QUOTED_NAME}[)\]]{_OR_ELSE}{_STRING}",
    rf"\benv\.(?P<name>\w{{1,100}}+){_OR_ELSE}{_STRING}",
    rf"\$\{{(?P<name>[\w.]{{1,100}}+)(?::[-=]?+|=)(?![?+$]|\d++[:}}])"
    rf"(?:{_STRING}|(?P<text>[^\s{{}}\"']{{1,200}}+))\}}",
)
_PAIR_PATTERNS = [re.compile(pattern, re.ASCII | re.MULTILINE) for pattern in _PAIRS]
_HINT = re.compile(r"pass|pwd|secret|token|credential|auth|key|salt|pat\b", re.IGNORECASE | re.ASCII)
_PAIR_LENGTH = 1000
_VALUE_GROUPS = ("double", "single", "escaped", "word", "line", "text")
_SALT = re.compile(r"[A-Z_]+_(?:SALT|KEY)")
_MIN_SALT = 32
# A path, a reference to a vault or a variable, a class, or a sentence such as a label.
_NOT_THE_SECRET = re.compile(
    r"[~.]*/[\w.-]+/|\w+://|arn:|[A-Z][a-z]+ \w+(?: |$)|(?:[a-z]+\.){2}[A-Z]"
    r"|[#@%$](?:[{(]|\w+[(/:]|[A-Za-z_.-]+[#@%$]?$)"
)

_CONNECTION_PASSWORD = re.compile(
    r"(?<![\w.$-])(?i:pwd|password) ?= ?"
    r"(?:\{(?P<braced>(?:[^}\n]|\}\}){1,200}+)\}"
    r"|(?P<quote>\\?[\"'])(?P<quoted>[\w\[][^\"'\\\n]{0,200}+)(?P=quote)"
    r"|(?P<plain>[^\s;\"'`]{1,200}+(?:(?: [^\s;\"'`=]{1,50}+){1,9}+(?=;))?))"
)
_CONNECTION_KEY = (
    r"(?i:server|data source|host|driver|dsn|database|dbname|uid|user(?: ?id|name)?|initial catalog)"
)
_OTHER_SETTINGS = r"(?:[\w ]{1,40}+=[^;\n]{0,200}+; ?){0,9}"
_SETTING_BEFORE = re.compile(
    rf"\b(?:{_CONNECTION_KEY}|(?:Server|Data Source|Database|Uid) )=(?:[^;\n]{{1,200}}+; ?{_OTHER_SETTINGS}"
    rf"|[^\s,;]{{1,200}}+ (?:\w++=[^\s,;]++ ){{0,9}})\Z"
)
_SETTING_AFTER = re.compile(rf"; ?{_OTHER_SETTINGS}{_CONNECTION_KEY}=")
_CODE_OR_PATH = re.compile(r"[A-Za-z_.]+[(\[]|(?:this|self)\.|[a-z]+Password$|/[\w.-]+(?:/|$)")
_REACH = 300


def paired_values(text: str) -> Iterator[tuple[int, int]]:
    for (start, end), pattern in product(_near_hints(text), _PAIR_PATTERNS):
        for found in pattern.finditer(text, start, end):
            groups = found.groupdict()
            group = next(each for each in _VALUE_GROUPS if groups.get(each))
            if _is_secret(re.sub("[:/]", ".", found["name"]), found[group]):
                yield found.span(group)


def connection_passwords(text: str) -> Iterator[tuple[int, int]]:
    """In ODBC, ADO.NET, JDBC and libpq. The settings around it tell `PWD` and `pwd` from variables."""
    for found in _CONNECTION_PASSWORD.finditer(text):
        group = found.lastgroup or 0
        is_slot = group == "braced" and re.fullmatch(r"[A-Za-z_.]+|\d|\{.*", found[group])
        if (
            is_slot
            or is_placeholder(found[group])
            or found[group] in ("?", "pwd")
            or _CODE_OR_PATH.match(found[group])
        ):
            continue
        before = text[max(found.start() - _REACH, 0) : found.start()]
        if (
            found[0].startswith("Pwd=")
            or _SETTING_AFTER.match(text, found.end())
            or (before.endswith((";", " ")) and _SETTING_BEFORE.search(before))
        ):
            yield found.span(group)


def _near_hints(text: str) -> list[tuple[int, int]]:
    """The parts that are worth searching: those around a word that a secret's name may hold."""
    parts: list[tuple[int, int]] = []
    for hint in _HINT.finditer(text):
        start = max(hint.start() - _PAIR_LENGTH, 0)
        if parts and start <= parts[-1][1]:
            start = parts.pop()[0]
        parts.append((start, hint.end() + _PAIR_LENGTH))
    return parts


def _is_secret(name: str, value: str) -> bool:
    if _SALT.fullmatch(name) and len(value) >= _MIN_SALT and len(re.findall(r"[^\w\s./:-]", value)) > 3:
        return True  # WordPress's, which are full of punctuation
    spells_name = re.sub(r"[\W_]", "", value).lower() == re.sub(r"[\W_]", "", name).lower()
    return is_secret_name(name) and is_literal(value) and not spells_name and not _NOT_THE_SECRET.match(value)
