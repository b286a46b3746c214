"""Looking into folders as people keep them."""

from pathlib import Path

from octvox.io.reading import SUFFIXES

# Text with one of these names stands beside data, and is no table of points.
_PAPERS = ("readme", "license", "licence", "copying", "citation", "changelog", "notes")


def entries(folder: Path) -> list[Path]:
    """In the same order on every system, less what is hidden or was left by an archiver."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    return sorted(found, key=lambda path: (path.name.casefold(), path.name))


def subfolders(folder: Path) -> list[Path]:
    """But for "runs", where the commands leave checkpoints when they are run beside the data."""
    return [path for path in entries(folder) if path.is_dir() and path.name != "runs"]


def shape_files(folder: Path) -> list[Path]:
    """The files in the folder itself that `octvox.read` takes, or would once they were unzipped."""
    return [
        path
        for path in entries(folder)
        if path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not path.name.lower().startswith(_PAPERS)
        and not path.is_dir()
    ]
