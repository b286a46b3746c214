"""ModelNet (Wu and others) in the two releases as points by Qi and others. Both have y up."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from octvox.datasets.dataset import Dataset, Lazy, Split
from octvox.datasets.files import dataset_of_files
from octvox.datasets.folders import by_name, read_names, required
from octvox.datasets.shards import Shard, read_shards, shard_files
from octvox.datasets.stacks import class_names
from octvox.datasets.upright import z_up
from octvox.io import PointCloud
from octvox.io.reading import naming

_LISTS = ("train", "test", "shape_names")


def load_modelnet_hdf5(folder: Path) -> Dataset | None:
    """modelnet40_ply_hdf5_2048."""
    if not shard_files(folder):
        return None
    [listing] = required(folder, ["shape_names.txt"])
    classes = tuple(read_names(listing))

    def split(shards: list[Shard]) -> Split:
        for shard in shards:
            with naming(shard.file, listing):
                class_names([shard.labels], classes)
        places = [(shard, row) for shard in shards for row in range(len(shard.labels))]
        items = Lazy(lambda place: Shard.cloud(*place), places)
        labels = np.concatenate([shard.labels for shard in shards])
        return Split(items, labels, [shard.name(row) for shard, row in places])

    return Dataset(folder.resolve().name, classes, *map(split, read_shards(folder)))


def load_modelnet_text(folder: Path) -> Dataset | None:
    """modelnet40_normal_resampled. Its lists of ModelNet10 count only if they are alone."""
    found = by_name(folder)
    for size in (40, 10):
        lists = [f"modelnet{size}_{kind}.txt" for kind in _LISTS]
        if found.keys() & lists:
            break
    else:
        return None
    if lists[2] not in found and "shape_names.txt" in found:  # As PointNet++'s code has it.
        lists[2] = "shape_names.txt"
    train, test, listing = required(folder, lists)
    classes = read_names(listing)
    if absent := [name for name in classes if name.lower() not in found]:
        warnings.warn(f"{folder} has no folder for {', '.join(absent)}", stacklevel=4)
    homes = {name: found.get(name.lower()) for name in classes}
    files = _listed(train, homes), _listed(test, homes)
    if not any(files[0].values()):
        raise ValueError(f"{folder} has none of the shapes in {train.name}")
    data = dataset_of_files(folder.resolve().name, folder, *files)
    return replace(data, train=_upright(data.train), test=_upright(data.test))


def _listed(listing: Path, homes: dict[str, Path | None]) -> dict[str, list[Path]]:
    """The files of each class that has a folder. A line is like night_stand_0001."""
    names, known = defaultdict(list), {name.lower() for name in homes}
    for line in read_names(listing):
        if (kind := line.lower().rpartition("_")[0]) not in known:
            raise ValueError(f"cannot read {listing}: {line!r} is of no known class")
        names[kind].append(f"{line}.txt")
    with naming(listing):
        return {kind: required(home, names[kind.lower()]) for kind, home in homes.items() if home}


def _upright(split: Split) -> Split:
    clouds = cast("Sequence[PointCloud]", split.items)
    return replace(split, items=Lazy(z_up, clouds))
