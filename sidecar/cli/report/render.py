"""Filling in the template. It escapes every value, and no value is ever marked as safe."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from sidecar.cli.report.facts import Facts
from sidecar.cli.report.layout import clusters, columns
from sidecar.syntax.ids import SymbolId
from sidecar.text.wording import counted, printable


def render(facts: Facts, *, shared_only: bool) -> str:
    environment = Environment(
        loader=PackageLoader("sidecar.cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "day": _day, "spans": _spans, "symbol_id": SymbolId.parse}
    activity = facts.activity
    page = environment.get_template("page.html").render(
        vars(facts),
        shared_only=shared_only,
        today=_day(datetime.now().isoformat()),
        columns=columns(activity.buckets, activity.bucket) if activity.buckets and activity.bucket else [],
        clusters=clusters(facts.links),
    )
    return printable(page)


def _day(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%d %b %Y").lstrip("0")


def _spans(text: str) -> list[str]:
    """Prose and the code in backticks, alternating."""
    return re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
