"""What became of a dead reference, worded the same way in a terminal, an editor and a hook."""

from collections.abc import Mapping
from typing import Any

from sidecar.text.wording import shorten

_LONGEST_NAME = 200


def fate_of(reference: Mapping[str, Any]) -> str:
    """`verify_token` was renamed to `check_token` in 3f2a91c."""
    was, now, commit = reference["was"], reference.get("now"), reference["commit"]
    what = "removed"
    if now:
        is_in_place = _home(was) == _home(now) or (reference["kind"] == "symbol" and _name(was) != _name(now))
        what = (
            f"{'renamed' if is_in_place else 'moved'} to `{shorten(reference['replacement'], _LONGEST_NAME)}`"
        )
    elif reference["kind"] == "symbol" and "::" in was:
        what += f" from {shorten(_home(was), _LONGEST_NAME)}"
    when = f" in {commit[:7]}" if commit else " (not committed)"
    return f"`{shorten(reference['name'], _LONGEST_NAME)}` was {what}{when}"


def _home(symbol: str) -> str:
    """A symbol's file, or the folder of a file or folder."""
    return symbol.partition("::")[0] if "::" in symbol else symbol.rstrip("/").rpartition("/")[0]


def _name(symbol: str) -> str:
    return symbol.rpartition("::")[2]
