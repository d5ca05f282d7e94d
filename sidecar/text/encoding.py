"""Bytes as people save them, to the one form that everything else reads."""

import codecs

MAX_FILE_BYTES = 2 * 1024 * 1024

_BINARY_PROBE_BYTES = 8000  # as far as git looks


def decode(data: bytes) -> str | None:
    """The text with LF line ends and no byte-order mark, or None for a binary file."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            text = data.decode("utf-16")
        except UnicodeDecodeError:
            return None
        return None if "\0" in text[:_BINARY_PROBE_BYTES] else normalise(text)
    if b"\0" in data[:_BINARY_PROBE_BYTES]:
        return None
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return normalise(data.decode("utf-8"))
    except UnicodeDecodeError:
        return normalise(data.decode("latin-1"))


def normalise(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines_between(text: str, first: int, last: int) -> str:
    """Lines `first` to `last`, 1-based and inclusive. Only LF ends a line."""
    return "\n".join(text.split("\n", last)[first - 1 : last])
