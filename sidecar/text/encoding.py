"""Bytes as people save them, to the one form that everything else reads."""

import codecs

MAX_FILE_BYTES = 2 * 1024 * 1024

_BINARY_PROBE_BYTES = 8000  # as far as git looks


def decode(data: bytes) -> str | None:
    """The text with LF line ends and no byte-order mark, or None for a binary file."""
    codec = codec_of(data)
    if not codec.startswith("utf-16") and b"\0" in data[:_BINARY_PROBE_BYTES]:
        return None
    try:
        text = data.decode(codec) if codec != "latin-1" else data.removeprefix(codecs.BOM_UTF8).decode(codec)
    except UnicodeDecodeError:
        return None
    return None if codec.startswith("utf-16") and "\0" in text[:_BINARY_PROBE_BYTES] else normalise(text)


def codec_of(data: bytes) -> str:
    """One that keeps a byte-order mark as a character, so that the text can be written back as it was."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


def normalise(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines_between(text: str, first: int, last: int) -> str:
    """Lines `first` to `last`, 1-based and inclusive. Only LF ends a line."""
    return "\n".join(text.split("\n", last)[first - 1 : last])
