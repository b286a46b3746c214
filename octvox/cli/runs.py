"""Where checkpoints and reports go, and how they are found again."""

import argparse
import contextlib
import itertools
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from octvox.datasets import Dataset
    from octvox.models import Trained

RUNS = "runs"
CHECKPOINT_HELP = f"a checkpoint, or a folder for its newest; default: {RUNS}/"
OUTPUT_HELP = f"a new checkpoint, or a folder/ for it; default: {RUNS}/MODEL-N.npz"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", metavar="FOLDER", help="a data set, or its .npz; default: a generated one")
    add("--classes", nargs="+", metavar="NAME", help="take only these classes of --data")


def data_of(
    options: argparse.Namespace, learned: Sequence[str] = (), *, per_point: bool | None = None
) -> Dataset | None:
    """A model that learned only some of the folder's classes gets those."""
    from octvox.datasets.choosing import with_learned
    from octvox.datasets.loading import load

    if options.data is None:
        if options.classes:
            raise ValueError("--classes needs --data")
        return None
    data = load(options.data, classes=options.classes, per_point=per_point)
    return data if options.classes else with_learned(data, learned)


@contextlib.contextmanager
def new_checkpoint(output: str | None, model: str) -> Iterator[str]:
    """That file, or in that folder the next of voxnet-1.npz, voxnet-2.npz and so on."""
    if output is not None and not is_folder(output):
        yield output
        return
    folder = Path(output or RUNS)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(max(_numbered(folder, model), default=0) + 1):
        # The checkpoint comes after an epoch. Till then this keeps other runs off its name.
        claim = folder / f".{model}-{number}.claimed"
        with contextlib.suppress(FileExistsError):
            claim.touch(exist_ok=False)
            break
    try:
        yield str(folder / f"{model}-{number}.npz")
    finally:
        with contextlib.suppress(OSError):
            claim.unlink()
            if is_new:
                folder.rmdir()  # Only if it is empty.


def existing_checkpoint(given: str | None, model: str | None = None) -> str:
    """That file, or the newest in that folder. With a model, only its numbered runs count."""
    if given is not None and not is_folder(given):
        return given
    folder = Path(given or RUNS)
    found = folder.glob("[!.]*.npz") if model is None else _numbered(folder, model).values()
    if (newest := max(found, key=os.path.getmtime, default=None)) is None:
        whose = "" if model is None else f" of {model}"
        raise ValueError(f"there is no checkpoint{whose} in {folder}/; name one, or train a model")
    return str(newest)


def is_checkpoint(path: str) -> bool:
    """By its record, since a cloud may be a .npz too."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            return "octvox_checkpoint.npy" in archive.namelist()
    except OSError, ValueError, RuntimeError, zipfile.BadZipFile:
        return False


def loaded(path: str) -> Trained:
    from octvox.models import load

    trained = load(path)
    if not trained.finished:
        done = f"{len(trained.history)} of {trained.recipe.epochs} epochs"
        warnings.warn(f"{path} is unfinished, after {done}", stacklevel=1)
    return trained


def report_path(given: str | None, checkpoint: str, split: str) -> Path:
    """That page, or a new one in that folder or beside the checkpoint."""
    if given and given.lower().endswith((".html", ".htm")):
        page, figures = Path(given), Path(given).with_suffix(".json")
        if figures.exists() and not page.exists():
            raise ValueError(f"the report would replace {figures}; give the page another name")
        return page
    if given and Path(given).suffix and not is_folder(given):
        raise ValueError(f"a report is a page that ends in .html, or a folder, not {given!r}")
    folder = Path(given) if given else Path(checkpoint).parent
    stem = f"{Path(checkpoint).name.removesuffix('.npz')}-{split}"
    pages = (folder / f"{stem}{f'-{n}' * (n > 1)}.html" for n in itertools.count(1))
    return next(page for page in pages if not (page.exists() or page.with_suffix(".json").exists()))


def is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)


def _numbered(folder: Path, model: str) -> dict[int, Path]:
    pattern = re.compile(rf"{re.escape(model)}-([0-9]+)\.npz")
    return {int(m[1]): path for path in folder.glob("*") if (m := pattern.fullmatch(path.name))}
