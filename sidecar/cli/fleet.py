"""Commands for work that goes on in parallel."""

import sys
import time

import click

from sidecar.api.errors import SidecarError, invalid, not_found
from sidecar.cli.call import shell_client
from sidecar.cli.output import (
    Json,
    dim,
    json_option,
    plain,
    print_diff,
    printed_json,
    say,
    styled,
    table,
    wants_json,
)
from sidecar.daemon.client import Client
from sidecar.text.wording import age, counted, listed, shorten

_COLOURS = {"open": "yellow", "needs_human": "red", "resolved": "green"}
_STATUSES = {"open": "agents are deciding", "needs_human": "needs you", "resolved": "resolved"}
_SYMBOLS_SHOWN = 6
_WATCH_SECONDS = 1


@click.group(invoke_without_command=True)
@click.option("--branch", metavar="LABEL", help="Only this branch.")
@click.option("--watch", is_flag=True, help="Keep the table up to date, until Ctrl-C.")
@json_option
@click.pass_context
def fleet(context: click.Context, branch: str | None, watch: bool) -> None:
    """Show who is working on which symbols now, and the pending escalations."""
    if context.invoked_subcommand:
        return
    client, shown = shell_client(), None
    try:
        while True:
            status = client.call("fleet_status", {"branch": branch})
            seen = (status, [age(agent["last_seen"]) for agent in status["agents"]])
            if seen != shown and not printed_json(status):
                if watch:
                    click.clear()
                _print_status(status)
            if not watch:
                return
            shown = seen
            time.sleep(_WATCH_SECONDS)
    except KeyboardInterrupt:
        return


@fleet.command()
@click.argument("escalation", required=False)
@click.argument("resolution", required=False)
@click.option("--winner", metavar="AGENT", help="The agent that goes first.")
@click.option("--no-winner", is_flag=True, help="Tell all of them to leave the symbols alone.")
@click.option("-m", "--message", "--resolution", metavar="TEXT", help="The same as RESOLUTION.")
@json_option
def resolve(
    escalation: str | None, resolution: str | None, winner: str | None, no_winner: bool, message: str | None
) -> None:
    """Decide an escalation. With no decision given, show both sides and ask.

    ESCALATION may be left out if only one is pending. RESOLUTION is what the agents will read.
    """
    if winner and no_winner:
        raise invalid("--winner and --no-winner contradict each other.", "Give one of them.")
    client, resolution = shell_client(), resolution or message
    asked = {"escalation_id": escalation or _only_pending(client)}
    if not (winner or no_winner or resolution):
        winner, resolution = _ask(client.call("fleet_get_escalation", asked))
    resolution = resolution or (f"{winner} goes first." if winner else "Leave these symbols alone.")
    reply = client.call("fleet_resolve_escalation", asked | {"winner": winner, "resolution": resolution})
    if not printed_json(reply):
        _print_escalation(reply)


def _print_status(status: Json) -> None:
    if not status["agents"]:
        say("Nobody has live work.")
    for agent in status["agents"]:
        intent = next(iter(agent["intent"])) if isinstance(agent["intent"], dict) else agent["intent"]
        about = [
            f"on {agent['branch']}",
            intent,
            "a person" * (agent["kind"] == "person"),
            age(agent["last_seen"]),
        ]
        say(styled(agent["agent_id"], "cyan", bold=True), dim(", ".join(filter(None, about))))
        if agent["assignment"]:
            say(" ", plain(shorten(agent["assignment"], 200)))
        rows = [
            (
                styled(", ".join(touch["changes"]) or "declared", "red" if touch["destructive"] else "blue"),
                plain(touch["symbol"]),
            )
            for touch in agent["live_work"][:_SYMBOLS_SHOWN]
        ]
        table(rows, "    ")
        if agent["total"] > len(rows):
            say(dim(f"    and {counted(agent['total'] - len(rows), 'more symbol')}"))
    for escalation in status["escalations"]:
        say()
        _print_escalation(escalation)
        if escalation["winner"] is None:
            say(dim(f"  Decide: sidecar fleet resolve {escalation['escalation_id']}"))


def _print_escalation(escalation: Json) -> None:
    status = escalation["status"]
    say(
        styled(escalation["escalation_id"], bold=True),
        styled(_STATUSES[status], _COLOURS[status]),
        plain(listed(escalation["symbols"], _SYMBOLS_SHOWN)),
    )
    if words := escalation["question"] or escalation["resolution"]:
        say(" ", plain(words))
    table(
        [(plain(each["agent_id"]), dim(each["directive"] or "ended")) for each in escalation["parties"]],
        "    ",
    )


def _only_pending(client: Client) -> str:
    pending = [
        each["escalation_id"] for each in client.call("fleet_status")["escalations"] if not each["winner"]
    ]
    if not pending:
        raise not_found("No escalation is waiting for a decision.", "`sidecar fleet` shows what is going on.")
    if len(pending) > 1:
        hint = f"Name one: {', '.join(pending)}"
        raise SidecarError("AMBIGUOUS", "Several escalations are pending.", hint, {"candidates": pending})
    return str(pending[0])


def _ask(escalation: Json) -> tuple[str | None, str | None]:
    """The winner and the resolution."""
    if "mediation_request" not in escalation:
        raise invalid(
            f"{escalation['escalation_id']} is already resolved.", "`sidecar fleet` shows who goes first."
        )
    sides = escalation["mediation_request"]["agents"]
    if not wants_json():
        _print_escalation(escalation)
        for number, side in enumerate(sides, 1):
            _print_side(number, side, escalation["verdicts"])
    if wants_json() or not sys.stdin.isatty():
        raise invalid("No decision was given.", "Pass --winner AGENT or --no-winner.")
    number = click.prompt("\nWho goes first? (0: nobody)", type=click.IntRange(0, len(sides)))
    words = click.prompt("Anything to tell them?", default="", show_default=False)
    return sides[number - 1]["agent_id"] if number else None, words.strip() or None


def _print_side(number: int, side: Json, verdicts: list[Json]) -> None:
    say(styled(f"\n{number}. {side['agent_id']}", "cyan", bold=True), plain(side["assignment"] or ""))
    for verdict in verdicts:
        if verdict["agent_id"] == side["agent_id"]:
            words = (verdict.get(field) for field in ("kind", "winner", "reason", "plan", "question"))
            say(dim("  " + ": ".join(filter(None, words))))
    for edit in side["diffs"]:
        say(" ", plain(edit["symbol"]), dim(", ".join(edit["changes"]) or "declared"))
        if edit["diff"]:
            print_diff(edit["diff"])
