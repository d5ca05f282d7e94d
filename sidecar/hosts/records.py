"""What one record of a log says, whichever host wrote it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from sidecar.api.transcripts import Role

# Blocks that hosts put into the user's message, though the user never typed them.
_INJECTED = re.compile(
    r"<(system-reminder|command-(?:name|message|args|contents)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|ide_\w+|task-notification|user-prompt-submit-hook|teammate-message|environment_context|user_instructions"
    r"|user_shell_command|user_action|turn_aborted|subagent_notification|recommended_plugins|skill"
    r"|session_context|hook_context|loaded_context|state_snapshot|system_notification|system_reminder)"
    r"(?: [^<>\n]{0,200})?>(?:.*?</\1>|.*)",
    re.DOTALL,
)
_NOTICES = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
)


class LogState(msgspec.Struct):
    """What a log's records so far say about those that follow. It is stored, so fields may only be added."""

    session: str = ""
    cwd: str = ""
    is_subagent: bool = False
    """Then the user's role holds the parent's prompt."""
    first_own: int = 0
    """The number of the first record that is no copy of the parent's."""
    last_message: str = ""


class Edit(NamedTuple):
    path: str
    sample: str = ""
    """A line that it wrote, by which to find the symbol."""
    call: str = ""


class Record(NamedTuple):
    """With no text, it only edits, or reports that edits failed."""

    role: Role
    text: str = ""
    edits: tuple[Edit, ...] = ()
    failed_calls: tuple[str, ...] = ()
    uuid: str = ""
    copy_id: str = ""
    """For a host whose turns are known by their line: an id that a copy in another log keeps."""


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, blocks)))


def users_words(block: str) -> str:
    """What the user typed, without the blocks that the host added at the start of a line.

    `<system-reminder>…</system-reminder>Fix it` gives `Fix it`. `What is <system-reminder>?` stays whole.
    """
    kept, position = [], 0
    for start in re.finditer(r"^[ \t]*(?=<)", block, re.MULTILINE):
        at = start.end()
        if at < position:
            continue
        while injected := _INJECTED.match(block, at):
            kept.append(block[position:at])
            position = at = injected.end()
    words = "".join([*kept, block[position:]]).strip()
    return "" if words.startswith(_NOTICES) else words


def edits_of(files: Iterable[dict[str, Any]], call: str = "") -> Iterator[Edit]:
    """From what `Host.edited_files` gives."""
    for file in files:
        path = file.get("moved_to") or file["path"]
        yield from (Edit(each, call=call) for each in dict.fromkeys((file["path"], path)))
        for replacement in file.get("replacements", ()):
            kept = set(replacement["old"].split("\n"))
            yield Edit(
                path, sample_of(line for line in replacement["new"].split("\n") if line not in kept), call
            )


def sample_of(added: Iterable[str]) -> str:
    """The longest line, as the likeliest to be unique in its file: `return total * rate`, not `}`."""
    return max(map(str.strip, added), key=len, default="")[:200]
