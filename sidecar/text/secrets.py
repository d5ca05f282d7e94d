"""Finds secrets in prose and pasted files, by their shape or by the name they are given.

Every pattern starts at a word's edge and never gives back what it took, so time is linear in the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.text.named_secrets import is_placeholder, named_values, random_values
from sidecar.text.paired_secrets import connection_passwords, paired_values


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


_PROVIDER_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}+",
    r"github_pat_\w{20,}+",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{16,}+(?:\.[\w-]++)*+",
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}+",
    r"sk-[A-Za-z0-9]{20}[\w-]*+",
    r"[sr]k_(?:live|test)_\w{10,}+",
    r"(?:whsec|hf|gsk|npm|r8|lin_api|ntn|sbp|dop_v1|shpat|shpss)_[A-Za-z0-9]{24,}+",
    r"(?:xox[abeoprs]|xapp)-[\w-]{10,}+",
    r"(?:xai|pplx)-[A-Za-z0-9]{32,}+",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}+",
    r"GOCSPX-[\w-]{20,}+",
    r"ya29\.[\w.-]{20,}+",
    r"pypi-Ag[\w-]{20,}+",
    r"dckr_pat_[\w-]{20,}+",
    r"hv[sb]\.[\w-]{24,}+",
    r"SG\.[\w-]{16,64}+\.[\w-]{16,}+",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
)
# An escaped line break, as in pasted JSON, ends a word too.
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3[Dd]))"
_SHAPES = {
    "provider token": rf"{_EDGE}(?P<secret>{'|'.join(_PROVIDER_TOKENS)})",
    "webhook URL": r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>[\w/-]{24,}+)",
    "JWT": rf"(?<![_-]){_EDGE}(?P<secret>eyJ[\w-]{{8,}}+\.[\w-]{{2,}}+\.[\w-]*+(?:\.[\w-]++){{0,2}})",
    "authorization header": (
        r"(?i:authorization\\?[\"']?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?[\"']?(?:bearer|basic|token)[ \t]{1,9}"
        r"(?![a-z]{1,15}(?![\w~+/=-]))"  # a plain word, as in "Authorization: Bearer header"
        r"|\bbearer[ \t]{1,9}(?=[\w.~+/=-]{12})(?=[a-z._~+/-]{0,31}\d|[a-z]{24}))"
        r"(?P<secret>[\w~+/=-]++(?:\.[\w~+/=-]++)*+)"
    ),
    # A password may hold `@`: the host follows the last one. `host:8080/a@b` holds none.
    "password in a URL": (
        r"://[^\s:/\"'<>]{0,200}+:(?!\d{1,5}[/?#])"
        r"(?P<secret>[^\s@\"'<>`]{1,300}+(?:@[^\s@/\"'<>`,]{0,300}+(?=@)){0,9}+)@"
    ),
    # Go's MySQL driver: `user:password@tcp(host)/db`, or `user:password@/db`.
    "password in a data source name": (
        r"(?<![\w.%-])[\w.%-]{1,64}+:(?!//)(?P<secret>(?:[^\s@\"'`]|@(?!(?:tcp[46]?|unix|cloudsql)\(|/\w)){1,100}+)"
        r"@(?:(?:tcp[46]?|unix|cloudsql)\(|/\w++(?![/.]))"
    ),
    "Oracle password": (
        r"(?i:\bjdbc:oracle:\w{1,9}+:|\b(?:sqlplus|expdp|impdp)(?: -\w{1,9}+){0,3}+ [\"']?)"
        r"[\w$#]{1,64}+/(?:\\?\")?"
        r"(?P<secret>[^\s@\"'`\\]{1,100}+(?:@[^\s@\"'`\\]{0,100}+(?=\\?\"?@)){0,9}+)"
    ),
    "signature in a URL": (
        r"(?:[?&]|&amp;|\\u0026|\bSharedAccessSignature[ =])"
        r"(?i:sig|signature|oauth_signature|x-(?:amz|goog)-signature)="
        r"(?P<secret>[\w%+/=~-]{16,}+)"
    ),
    "password in SQL": (
        r"(?:\bPASSWORD|(?i:\bidentified (?:(?:with|via) \w{1,40}+ (?:by|as|using)|by)(?: password)?"
        r"|\b(?:create|alter) (?:user|role|login) [^;]{1,200}?\bpassword"
        r"|\b(?:with|encrypted) password|\boptions ?\([^()]{0,200}?\bpassword"
        r"|\bset password for \S{1,99}+ ?=(?: password)?))"
        r"(?:\s{1,40}+| ?= ?| ?\()[EN]?'(?![ ,)+.]|:\w++')(?P<secret>(?:[^'\n]|''){1,200}+)'"
    ),
    "password in Oracle's SQL": (
        r"(?i:\b(?:(?:create|alter) (?:user|role)|connect to) \S{1,99}+\s{1,40}+"
        r"identified by (?!values|random))"
        r"(?:\\?\")?(?![:&?])(?P<secret>[^\s;\"'`\\]{1,200}+)"
    ),
    "password in a command": (
        r"\bcurl [^\n]{0,200}?(?<!\S)(?:-u|--user)[ =][\"']?[^\s:]{1,99}+:(?P<secret>[^\s\"']++)"
    ),
    "MySQL password": r"\b(?:mysql\w{0,9}|mariadb) (?:[^\n]{0,200}? )??-p[\"']?(?P<secret>[^\s\"'`]{4,}+)",
    "cookie header": r"(?i:\bcookie: ?)(?=[^\n\"'`]{0,400}?=[\w%.+/-]{16})(?P<secret>[\w.-]++=[^\n\"'`]++)",
    "password in XML": r"(?i:<(?:password|secret|token|api[_-]?key)>)(?P<secret>[^\s<]{4,}+)</",
    "password in a sentence": (
        r"(?i:\b(?:password|api key|token|secret) is:? [\"'`]?)"
        r"(?=[^\s\d]{0,30}+\d)(?=[^\sA-Za-z]{0,30}+[A-Za-z])"
        r"(?P<secret>[\w!#$%&*+/=@^~]{10,}+)(?![(\[-]|\.\w)"
    ),
}
_PATTERNS = {kind: re.compile(pattern, re.ASCII) for kind, pattern in _SHAPES.items()}

_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>(?:[^-]++|-(?!----(?:BEGIN|END) ))*+)(?P<end>-----END [A-Z0-9 ]{0,50}-----)?"
)
_KEY_DATA = re.compile(r"[A-Za-z0-9+/]{20}|(?:\n|\\n)[ \t]*+[A-Za-z0-9+/=]{4,}+(?:\r?\n|\\n)")
_CUT_KEY = re.compile(r"(?:(?:[\s\"',>]|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++")


def redact(text: str) -> str:
    """`text` with each secret replaced by a marker. Redacting twice changes nothing more."""
    parts, position = [], 0
    for secret in _secrets(text):
        parts += [text[position : secret.start], "[REDACTED]"]
        position = secret.end
    return "".join([*parts, text[position:]])


def find_secrets(text: str) -> list[str]:
    """The kinds of secret in `text`, each once, in words fit for a message."""
    return list(dict.fromkeys(secret.kind for secret in _secrets(text)))


def _secrets(text: str) -> list[_Secret]:
    """In order, with overlapping finds joined."""
    joined: list[_Secret] = []
    for secret in sorted(_candidates(text), key=lambda found: found.start):
        if joined and secret.start <= joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(secret.end, joined[-1].end))
        else:
            joined.append(secret)
    return joined


def _candidates(text: str) -> Iterator[_Secret]:
    for block in _KEY_BLOCK.finditer(text):
        if block["end"] and _KEY_DATA.search(block["body"]):
            yield _Secret(*block.span(), "private key")
        elif cut := _CUT_KEY.match(text, block.start("body")):
            yield _Secret(block.start(), cut.end(), "private key")
    for kind, pattern in _PATTERNS.items():
        for found in pattern.finditer(text):
            if kind == "provider token" or not is_placeholder(found["secret"]):
                yield _Secret(*found.span("secret"), kind)
    ends = dict(connection_passwords(text))
    yield from (_Secret(start, end, "password in a connection string") for start, end in ends.items())
    for start, end in (*named_values(text), *paired_values(text), *random_values(text)):
        if start not in ends:  # or the settings that follow would go with it
            yield _Secret(start, end, "secret-named value")
