"""Commands that write a note's text."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from typing import get_args

import click

from sidecar.api.errors import SidecarError, invalid, not_found
from sidecar.api.memory_choices import MAX_BODY_BYTES, MemoryType, Scope
from sidecar.cli.call import shell_client
from sidecar.cli.notes.output import heading, place
from sidecar.cli.output import F, Json, dim, json_option, plain, printed_json, say
from sidecar.memory.format import prose
from sidecar.text.encoding import decode, normalise

_SCISSORS = "<!-- Write the note above. Nothing from here on is kept."
_ADVICE = (
    "Put the names that it depends on in backticks: a change to their lines then counts most.\n"
    'A heading "## Rationale" starts the reasons for it. An empty note changes nothing. -->\n'
)


def _text_options(command: F) -> F:
    for option in (
        click.option(
            "--scope", type=click.Choice(get_args(Scope), case_sensitive=False), help="Who sees it."
        ),
        click.option("--title", help="Up to 60 characters. Default: the first sentence."),
        click.option("-r", "--rationale", help="The reasons for it."),
        click.option("-t", "--type", "kind", type=click.Choice(get_args(MemoryType), case_sensitive=False)),
        click.option(
            "-m", "--message", "--body", "body", metavar="TEXT", help="The note. - reads standard input."
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("words", nargs=-1, metavar="[TARGET]... [TEXT]")
@_text_options
@click.option("-q", "--quote", metavar="CODE", help="The lines of the first target that the note depends on.")
@click.option("--pin", is_flag=True, help="Put it in every briefing.")
@click.option("--strict", is_flag=True, help="Warn whenever it is stale, whatever the change.")
@click.option("--supersedes", metavar="ID", help="The note that it replaces.")
@click.option("--allow-similar", is_flag=True, help="Store it even if a very similar note exists.")
@json_option
def note(
    words: tuple[str, ...], body: str | None, kind: str | None, quote: str | None, pin: bool, **more: object
) -> None:
    """Write a note on symbols, files or folders, or on the whole project.

    `path:line` also says which statement it is about. With no text it opens $EDITOR.

    \b
    sidecar note Session.verify 'Use `compare_digest`: == leaks timing.' -t constraint
    sidecar note deploy.yaml -q 'replicas: 2' 'The licence allows two.'
    sidecar note src/auth.py:42
    """
    client, targets = shell_client(), list(words)
    if body is None and targets and _is_text(targets[-1], is_alone=len(targets) == 1):
        body = targets.pop()
    if quote and not targets:
        raise invalid("A quote needs a target.", "Name the symbol or file that holds it.")
    anchors = [{"target": targets[0], "quote": quote}, *targets[1:]] if quote else targets
    params = {"type": kind or "note", "anchors": anchors, "pinned": pin, **more}

    def store(texts: Json) -> Json:
        return client.call("store_memory", params | texts)

    if body is None:
        for target in targets:  # so that a mistyped name shows before the note is typed
            if notice := client.call("get_memory_by_path", {"path": target, "limit": 1}).get("notice"):
                raise not_found(notice, "A note needs code that exists.")
        reply = _through_editor("", str(more["rationale"] or ""), store)
    else:
        reply = store({"body": _read(body)})
    if printed_json(reply):
        return
    say("Stored", heading(reply["memory"]))
    for anchor in reply["memory"]["anchors"]:
        say(f"  on {plain(place(anchor))}")
    say(f"  {plain(reply['rests_on'])}")
    for similar in reply["similar"]:
        say(dim("  similar to"), heading(similar))
    if suggested := reply["suggested_anchors"]:
        command = shlex.join(["sidecar", "edit", reply["memory"]["id"], "--on", suggested[0]])
        say(dim(f"  To anchor it: {command}"))


@click.command()
@click.argument("note_id", metavar="ID")
@_text_options
@click.option(
    "--on", "anchors", multiple=True, metavar="TARGET", help="Its anchors, in place of the present ones."
)
@click.option("-q", "--quote", metavar="CODE", help="The lines of the first anchor that it depends on.")
@click.option("--strict/--no-strict", default=None, help="Whether to warn whenever it is stale.")
@click.option("--move-to", metavar="REPOSITORY", help="Make it a local note of another repository.")
@json_option
def edit(
    note_id: str,
    body: str | None,
    kind: str | None,
    anchors: tuple[str, ...],
    quote: str | None,
    **more: object,
) -> None:
    """Change a note. With no option it opens $EDITOR."""
    client = shell_client()
    if quote and not anchors:
        raise invalid("A quote needs a target.", "Name the symbol or file that holds it with --on.")
    targets = [{"target": anchors[0], "quote": quote}, *anchors[1:]] if anchors else None
    params = {"body": body and _read(body), "type": kind, "anchors": targets, **more}
    if any(value is not None for value in params.values()):
        reply = client.call("edit_memory", {"id": note_id, **params})
    else:
        old = client.call("get_memory", {"id": note_id})["memory"]
        reply = _through_editor(
            old["body"],
            old["rationale"] or "",
            lambda texts: client.call("edit_memory", {"id": old["id"], **texts}),
        )
    if not printed_json(reply):
        say("Edited", heading(reply["memory"]))


def _is_text(word: str, *, is_alone: bool) -> bool:
    """Whether the last argument is the note's text, and not one more target.

    Text: `note 'Use UTC'`, `note parse 'Use UTC'`, `note parse slow`.
    A target: `note parse`, `note parse b.py::load`, `note 'my file.py'` if that exists.
    """
    is_phrase = len(word.split()) > 1
    is_target = os.path.exists(word) or re.match(r"[^\s`]+\.\w+(::|:\d+$)", word)
    return word == "-" or (is_phrase and not is_alone) or ((is_phrase or not is_alone) and not is_target)


def _read(text: str) -> str:
    return (decode(sys.stdin.buffer.read(4 * MAX_BODY_BYTES)) or "").rstrip() if text == "-" else text


def _through_editor(body: str, rationale: str, save: Callable[[Json], Json]) -> Json:
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise invalid("There is no text, and no terminal for an editor.", "Give the text with -m.")
    start = f"{prose.join(prose.shown(body), prose.shown(rationale))}\n{_SCISSORS}\n{_ADVICE}"
    typed = normalise(click.edit(start, extension=".md", require_save=False) or "")
    before, _, after = typed.partition(_SCISSORS)
    text = before + after.partition("-->")[2]
    new_body, new_rationale = prose.split(text)
    if not new_body:
        raise invalid("The note is empty, so nothing was changed.", "Write some text, and save it.")
    try:
        return save({"body": body if new_body == prose.shown(body) else new_body, "rationale": new_rationale})
    except SidecarError as error:
        import tempfile

        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="note-", suffix=".md", delete=False
        ) as kept:
            kept.write(text)
        error.hint += f" Your text is in {kept.name}."
        raise
