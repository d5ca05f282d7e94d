"""Indexing a repository's whole history, beside one core that only parses each distinct blob."""

import argparse
import subprocess
import time
from pathlib import Path

import tree_sitter

from benchmarks.support import clone, duration, report, report_ratio, resident_mb, scratch, seconds
from sidecar.repo.git.commands import Git
from sidecar.repo.git.objects import Objects
from sidecar.syntax.language.grammar import load
from sidecar.syntax.language.settings import language_of
from tests.support.sandbox import Repo


def parse_distinct_blobs(repo: Repo) -> tuple[float, int]:
    """The time that parsing takes, reading left out, and the bytes parsed."""
    listing = subprocess.run(["git", "rev-list", "--objects", "HEAD"], cwd=repo.root, capture_output=True)
    objects = Objects(Git(repo.place.git_dir, None, repo.env))
    parsers: dict[str, tree_sitter.Parser] = {}
    spent, size = 0.0, 0
    for line in listing.stdout.decode(errors="replace").splitlines():
        blob, _, path = line.partition(" ")
        if (language := language_of(path)) and language.module and (data := objects.read(blob)):
            if language.name not in parsers:
                parsers[language.name] = tree_sitter.Parser(load(language.name).parsed)
            began = time.perf_counter()
            parsers[language.name].parse(data)
            spent, size = spent + time.perf_counter() - began, size + len(data)
    objects.close()
    return spent, size


def measure(source: Path) -> None:
    with scratch() as sandbox:
        repo = clone(sandbox, source)
        indexing = seconds(lambda: repo.cli("init"))
        status = repo.call("get_status")
        daemon_mb = resident_mb(status["daemon_pid"])
        sources = sum(bool(language_of(path)) for path in repo.git("ls-files", "-z").split("\0"))
        parsing, size = parse_distinct_blobs(repo)
    about = f"{status['index']['total']:,} commits, {sources:,} source files, {size / 1e6:,.0f} MB of blobs"
    report_ratio(f"Indexing {source.name} ({about})", indexing, "parsing on one core", parsing, 0.8)
    costs = f"{duration(indexing / size * 1e6)} a MB; daemon {daemon_mb:.0f} MB"
    report("… its costs", f"{costs}; store {status['store_bytes'] / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    for repository in parser.parse_args().repositories:
        measure(repository)
