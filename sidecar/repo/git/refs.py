"""Local and fetched branches, and the commits that they have not merged."""

from collections.abc import Iterable
from typing import NamedTuple

from sidecar.repo.git.commands import Git

_FORMAT = "%(refname) %(objectname) %(committerdate:unix) %(upstream) %(symref)"
_LOCAL, _FETCHED = "refs/heads/", "refs/remotes/"
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Ref(NamedTuple):
    full_name: str
    commit: str
    time: int
    upstream: str
    """The full name of the branch that it tracks, or nothing."""
    target: str
    """The full name of the branch that a symbolic one, such as `origin/HEAD`, stands for."""

    @property
    def is_local(self) -> bool:
        return self.full_name.startswith(_LOCAL)

    @property
    def name(self) -> str:
        return self.full_name.removeprefix(_LOCAL if self.is_local else _FETCHED)

    @property
    def name_without_remote(self) -> str:
        return self.name if self.is_local else self.name.partition("/")[2]


def branch_refs(git: Git) -> list[Ref]:
    """The latest first."""
    listing = git.run("for-each-ref", "--sort=-committerdate", f"--format={_FORMAT}", _LOCAL, _FETCHED)
    rows = (line.split(" ") for line in listing.decode(errors="replace").split("\n") if line)
    return [Ref(name, commit, int(time) * 1_000_000, *rest) for name, commit, time, *rest in rows if time]


def default_branch(refs: list[Ref]) -> Ref | None:
    """The one that a remote calls its HEAD, else one with a usual name. git records no more than that."""
    by_name = {ref.full_name: ref for ref in refs}
    heads = sorted(
        (ref for ref in refs if ref.target and not ref.is_local), key=lambda r: r.name != "origin/HEAD"
    )
    usual = (f"{place}{name}" for name in _USUAL_DEFAULTS for place in (f"{_FETCHED}origin/", _LOCAL))
    return next((by_name[name] for name in (*(ref.target for ref in heads), *usual) if name in by_name), None)


def unmerged_commits(git: Git, tips: Iterable[str], base: str) -> dict[str, list[str]]:
    """The parents of each commit that one of the tips has and `base` lacks."""
    asked = "".join(f"{each}\n" for each in (*tips, f"^{base}"))
    listing = git.run("rev-list", "--parents", "--stdin", stdin=asked.encode()).decode()
    return {hashes[0]: hashes[1:] for hashes in map(str.split, listing.splitlines())}


def former_tips(git: Git, ref: Ref) -> list[str]:
    return (git.line("rev-list", "--walk-reflogs", "-200", ref.full_name, "--") or "").split()
