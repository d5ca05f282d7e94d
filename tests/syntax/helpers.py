import tomllib
from pathlib import Path

from sidecar.syntax.match.matcher import match
from sidecar.syntax.reader import Reader

HERE = Path(__file__).parent


def load(path):
    return tomllib.loads((HERE / path).read_text(encoding="utf-8"))


SAMPLES = {path.stem: load(path) for path in sorted(HERE.glob("languages/*.toml"))}


def pairs(before, after):
    """Each side maps paths to texts. One reader reads both, so the second is parsed from the first."""
    reader = Reader()
    return match(
        *({path: reader.outline(path, text) for path, text in side.items()} for side in (before, after))
    )


def changes(before, after):
    """As `key: changes`, sorted."""
    return sorted(
        f"{(pair.new or pair.old).symbol.key or '(file)'}: {' '.join(pair.changes)}"
        for pair in pairs(before, after)
    )


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)
