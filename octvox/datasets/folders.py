"""Looking into folders as people keep them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from octvox.io.reading import SUFFIXES, naming

# Text with one of these names stands beside data, and is no table of points.
_PAPER = re.compile(r"(readme.*|licen[sc]e|copying|citation|changelog|notes)\.txt", re.IGNORECASE)


def entries(folder: Path) -> list[Path]:
    """In the same order on every system, less what is hidden or was left by an archiver."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    return sorted(found, key=lambda path: (path.name.casefold(), path.name))


def by_name(folder: Path) -> dict[str, Path]:
    """The entries, under their names in lower case."""
    return {path.name.lower(): path for path in entries(folder)}


def required(folder: Path, names: Sequence[str]) -> list[Path]:
    """The entries with these names, in any letter case."""
    found = by_name(folder)
    if missing := [name for name in names if name.lower() not in found]:
        others = f" and {len(missing) - 1:,} more" if missing[1:] else ""
        raise ValueError(f"{folder} lacks {missing[0]}{others}")
    return [found[name.lower()] for name in names]


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir() and not _holds_runs(path)]


def shape_files(folder: Path) -> list[Path]:
    """The files in the folder itself that `octvox.read` takes, or would once they were unzipped."""
    return [
        path
        for path in entries(folder)
        if path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not _PAPER.fullmatch(path.name)
        and not path.is_dir()
    ]


def read_names(file: Path) -> list[str]:
    """A list with a name on each line."""
    with naming(file):
        lines = file.read_text("utf-8-sig").splitlines()
        if not (names := [line.strip() for line in lines if line.strip()]):
            raise ValueError("it is empty")
        if "\0" in "".join(names):
            raise ValueError("it is not UTF-8 text")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"it has {twice[0]!r} more than once")
    return names


def _holds_runs(folder: Path) -> bool:
    """The commands leave checkpoints there when they are run beside the data."""
    return folder.name == "runs" and all(file.suffix == ".npz" for file in shape_files(folder))
