"""Hashes that are the same on every machine. Changing one needs a new `FINGERPRINT_VERSION`."""

import re
from array import array
from collections.abc import Iterable
from hashlib import blake2b
from zlib import crc32

from sidecar.syntax.language.settings import Language
from sidecar.syntax.model import Fingerprint

# Marks in a list of tokens, spelt with bytes that UTF-8 never uses.
OPEN, CLOSE, END, OWN_NAME = b"\xf8", b"\xf9", b"\xfa", b"\xfb"
TEXT = b"\xfc"
"""Starts the value of a string."""
SPACE = b"\xfe"
"""White space that shows in a page."""

_MOST_CACHED_TOKENS = 50_000


def digest(tokens: Iterable[bytes]) -> str:
    return blake2b(b"\xff".join(tokens), digest_size=6).hexdigest()


NOTHING = digest(())


def doc_digest(comments: list[bytes], language: Language) -> str:
    """Ignores how comments are marked and wrapped."""
    if not comments:
        return NOTHING
    ends = language.comment_ends.encode() + b" \t\n"
    text = b"\n".join([each.rstrip(ends) for each in comments])
    marks = rb"\n[ \t]*+(?:%b)" % "|".join(language.comment_marks).encode()
    return digest(re.sub(marks, b" ", b"\n" + text).split())


class _Letters(dict[bytes, str]):
    def __missing__(self, token: bytes) -> str:
        if len(self) > _MOST_CACHED_TOKENS:
            self.clear()
        # Below the surrogates, so that any encoder takes it.
        letter = "" if token in (OPEN, CLOSE, END, SPACE) else chr(0x100 + crc32(token) % 0xD700)
        if len(token) < 64:
            self[token] = letter
        return letter


_letter = _Letters().__getitem__


def letters(tokens: Iterable[bytes]) -> str:
    """One character for each token, so that a string library can measure similarity."""
    return "".join(map(_letter, tokens))


def order_digest(order: str) -> str:
    """What a `Fingerprint.order` adds to the body. One member alone is in no order."""
    return digest([order.encode()]) if len(order) > 1 else ""


def plain_text(source: bytes) -> tuple[Fingerprint, str]:
    """With no grammar, each line is a token, and only blank lines and trailing spaces are layout."""
    lines = list(filter(None, map(bytes.rstrip, source.split(b"\n"))))
    fingerprint = Fingerprint(NOTHING, digest(lines), NOTHING, f"{crc32(source):08x}")
    return fingerprint, array("I", map(crc32, lines)).tobytes()[::4].decode("latin-1")
