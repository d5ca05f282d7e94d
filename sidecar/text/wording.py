"""Ages, counts and titles as people read them."""

from datetime import UTC, datetime

_AGES = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    for unit, length in _AGES:
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def title_and_rest(title: str, text: str) -> tuple[str, str]:
    """A title that was taken from the text is not shown twice."""
    start = text.strip().lstrip("#").lstrip()
    if title.endswith("…") and " ".join(start.split()).startswith(title[:-1]):
        return "", text
    rest = start.removeprefix(title)
    is_sentence = rest != start and (not rest or rest.startswith((". ", ".\n", "\n", "\r")))
    return title, rest.removeprefix(".").strip() if is_sentence else text
