"""Filling in the template. It escapes every value, and no value is ever marked as safe."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from sidecar.cli.report.facts import Facts
from sidecar.cli.report.layout import clusters, columns
from sidecar.text.wording import counted

# Controls and direction overrides could disguise code, and lone surrogates cannot be written.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(facts: Facts, *, shared_only: bool) -> str:
    environment = Environment(
        loader=PackageLoader("sidecar.cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "day": _day, "spans": _spans}
    activity = facts.activity
    page = environment.get_template("page.html").render(
        vars(facts),
        shared_only=shared_only,
        today=_day(datetime.now().isoformat()),
        columns=columns(activity.buckets, activity.bucket) if activity.buckets and activity.bucket else [],
        clusters=clusters(facts.links),
    )
    return _UNSHOWABLE.sub("\ufffd", page)


def _day(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%d %b %Y").lstrip("0")


def _spans(text: str) -> list[str]:
    """Prose and what stands in backticks, in turn."""
    return re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
