"""What `sidecar hook` sends to the daemon: one event, in a form that belongs to no host."""

from typing import Literal

from msgspec import Struct

from sidecar.api.operation import Operation, Params

HostName = Literal["claude-code", "codex", "copilot", "gemini", "opencode"]


class Replacement(Struct):
    old: str
    new: str
    everywhere: bool = False
    below: str | None = None
    """Makes it a patch's hunk: whole lines, after the previous hunk and after a line with this text."""


class FileEdit(Struct):
    """What a tool writes to one file: `content`, or `replacements`, or with neither something unknown."""

    path: str
    content: str | None = None
    replacements: tuple[Replacement, ...] = ()
    moved_to: str | None = None

    @property
    def paths(self) -> list[str]:
        return [self.path, self.moved_to] if self.moved_to else [self.path]


class HookParams(Params, kw_only=True):
    host: HostName
    event: Literal["start", "before_tool", "after_tool", "background_end", "end"]
    """`start` and `end` are those of the conversation, or of its `subagent`."""
    session: str
    subagent: str | None = None
    transcript: str | None = None
    """The path of the conversation's log, if the host gives it."""
    source: str | None = None
    """Why the conversation starts, such as `startup`, `resume`, `clear` or `compact`."""
    call: str | None = None
    """The id of one use of a tool, if the host gives it."""
    command: str | None = None
    """What the shell runs."""
    background: bool = False
    """The command may go on running, and no `after_tool` may tell of its end."""
    files: tuple[FileEdit, ...] = ()
    origin: str = ""
    """The hook's options. They tell apart the settings files from which a host runs it for one event."""


class HookReply(Struct):
    context: str | None
    refusal: str | None = None
    """Why the edit should not be made, under the setting `hooks.guard`."""


HANDLE_HOOK = Operation(
    "handle_hook",
    HookParams,
    HookReply,
    "Answer one event of an agent's host.",
    "system",
    "write",
    "internal",
)
