"""Rewriting names in a document, and leaving its other bytes as they are."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sidecar.api.errors import SidecarError
from sidecar.store.files import write_atomically
from sidecar.text.encoding import codec_of

Edit = tuple[int, int, str, str]
"""A line, a column, what stands there, and what to put in its place."""


def fix_file(file: Path, edits: Iterable[Edit]) -> None:
    """All of the edits, or none."""
    try:
        data = file.read_bytes()
        codec = codec_of(data)
        # Odd places hold the line ends, and the first the byte-order mark.
        pieces = re.split(r"(^(?:\ufeff|\xef\xbb\xbf)?|\r\n|\r|\n)", data.decode(codec))
        for line, column, old, new in sorted(edits, reverse=True):
            text = pieces[2 * line] if 2 * line < len(pieces) else ""
            if not text.startswith(old, column):
                raise SidecarError("UNAVAILABLE", f"{file} changed while it was checked.", "Run this again.")
            pieces[2 * line] = text[:column] + new + text[column + len(old) :]
        if not os.access(file, os.W_OK):
            raise PermissionError("it is read-only")
        mode = file.stat().st_mode
        write_atomically(file, "".join(pieces).encode(codec))
        file.chmod(mode)
    except (OSError, UnicodeError) as error:
        raise SidecarError(
            "UNAVAILABLE", f"{file} cannot be rewritten: {error}.", "Edit it by hand."
        ) from None
