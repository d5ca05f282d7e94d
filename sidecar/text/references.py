"""Dead references and uses left behind, worded the same way in a terminal, an editor and a hook."""

from collections.abc import Mapping
from typing import Any

from sidecar.text.wording import counted, shorten

_LONGEST_NAME = 200


def fate_of(reference: Mapping[str, Any]) -> str:
    """`verify_token` was renamed to `check_token` in 3f2a91c."""
    was, now, commit = reference["was"], reference.get("now"), reference["commit"]
    what = "removed"
    if now:
        is_in_place = _home(was) == _home(now) or (reference["kind"] == "symbol" and _name(was) != _name(now))
        what = f"{'renamed' if is_in_place else 'moved'} to {_code(reference['replacement'])}"
    elif reference["kind"] == "symbol" and "::" in was:
        what += f" from {_code(_home(was))}"
    when = f" in {commit[:7]}" if commit else " (not committed)"
    also = ", and its code changed too" if reference.get("changed") else ""
    return f"{_code(reference['name'])} was {what}{when}{also}"


def left_behind_of(use: Mapping[str, Any], count: int) -> str:
    """`verify` was renamed to `check`, but 3 uses were not updated:"""
    was, now = use["symbol"], use.get("now", "")
    what = {
        "renamed": f"was renamed to {_code(_name(now))}",
        "moved": f"moved to {_code(_home(now) if _name(now) == _name(was) else now)}",
        "removed": "was removed",
        "signature": "takes other arguments now",
    }[use["change"]]
    uses = f"{counted(count, 'use')} {'was' if count == 1 else 'were'}"
    return f"{_code(_name(was))} {what}, but {uses} not updated:"


def _code(text: str) -> str:
    return "`" + shorten(text, _LONGEST_NAME).replace("`", "'") + "`"


def _home(symbol: str) -> str:
    """A symbol's file, or the folder of a file or folder."""
    return symbol.partition("::")[0] if "::" in symbol else symbol.rstrip("/").rpartition("/")[0]


def _name(symbol: str) -> str:
    return symbol.rpartition("::")[2]
