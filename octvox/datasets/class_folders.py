"""A folder for each class: CLASS/, or ModelNet's CLASS/train and CLASS/test, or train/CLASS."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from octvox.datasets.dataset import Dataset
from octvox.datasets.files import dataset_of_files
from octvox.datasets.folders import shape_files, subfolders

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def load_class_folders(root: Path) -> Dataset | None:
    splits: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, str] = {}
    unused = []
    for folder in _two_levels(root):
        parts = folder.relative_to(root).parts
        named = [part for part in parts if part.lower() not in _SPLITS]
        if not (files := shape_files(folder)):
            continue
        if len(named) != 1:
            unused.append(folder)
            continue
        split = next((_SPLITS[part.lower()] for part in parts if part not in named), "train")
        splits[split][spellings.setdefault(named[0].casefold(), named[0])] += files
    if len(spellings) < 2:
        return None

    # The training loop holds out its own validation items.
    test = splits["test"] or splits.pop("validation", {})
    classes = [spellings[name] for name in sorted(spellings)]
    train = {name: splits["train"][name] + splits["validation"][name] for name in classes}
    known = spellings | _SPLITS
    unused += [folder for folder in subfolders(root) if folder.name.casefold() not in known]
    if unused:
        names = ", ".join(str(folder.relative_to(root)) for folder in unused[:5])
        warnings.warn(f"left out {len(unused):,} of the folders in {root}: {names}", stacklevel=3)
    if any(train.values()) and (untaught := [name for name in classes if not train[name]]):
        warnings.warn(f"{root} has no training files of {', '.join(untaught)}", stacklevel=3)
    return dataset_of_files(root.resolve().name, root, train, test)


def _two_levels(root: Path) -> Iterator[Path]:
    for folder in subfolders(root):
        yield folder
        yield from subfolders(folder)
