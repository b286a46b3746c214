"""Looking into folders as people keep them."""

import re
from pathlib import Path

from octvox.io.reading import SUFFIXES

# Text with one of these names stands beside data, and is no table of points.
_PAPER = re.compile(r"(readme.*|licen[sc]e|copying|citation|changelog|notes)\.txt", re.IGNORECASE)


def entries(folder: Path) -> list[Path]:
    """In the same order on every system, less what is hidden or was left by an archiver."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    return sorted(found, key=lambda path: (path.name.casefold(), path.name))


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


def _holds_runs(folder: Path) -> bool:
    """The commands leave checkpoints there when they are run beside the data."""
    return folder.name == "runs" and all(file.suffix == ".npz" for file in shape_files(folder))
