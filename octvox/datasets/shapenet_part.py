"""ShapeNet-Part (Yi and others) in its three common releases. All have y up."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.categories import CATEGORIES, Category, Shape, categorized, first_parts
from octvox.datasets.dataset import LABEL, Dataset
from octvox.datasets.files import read_item
from octvox.datasets.folders import by_name, required
from octvox.datasets.shards import Shard, has_parts, read_shards, shard_files
from octvox.datasets.upright import z_up
from octvox.io import PointCloud
from octvox.io.reading import naming
from octvox.io.rows import Rows
from octvox.io.text import parse_table, without_comments

_FIRST_OF_50 = first_parts(CATEGORIES)
_LISTS = [f"shuffled_{split}_file_list.json" for split in ("train", "val", "test")]


def load_parts_hdf5(folder: Path) -> Dataset | None:
    """shapenet_part_seg_hdf5_data."""
    if not any(map(has_parts, shard_files(folder))):
        return None
    train, test = ([*_shapes_in(shards)] for shards in read_shards(folder))
    return categorized((train, test))


def load_parts_text(folder: Path) -> Dataset | None:
    """shapenetcore_partanno_segmentation_benchmark_v0, and the same with _normal."""
    found = by_name(folder)
    homes = {
        category: found[category.synset] for category in CATEGORIES if category.synset in found
    }
    if not (homes and found.keys() & {"train_test_split", "synsetoffset2category.txt"}):
        return None
    [lists] = required(folder, ["train_test_split"])
    train, validation, test = ([*_shapes_listed(file, homes)] for file in required(lists, _LISTS))
    if absent := [category.name for category in CATEGORIES if category not in homes]:
        warnings.warn(f"{folder} has no folder for {', '.join(absent)}", stacklevel=4)
    return categorized((train + validation, test))


def _shapes_in(shards: list[Shard]) -> Iterator[Shape]:
    for shard in shards:
        if shard.parts is None or shard.labels.max(initial=0) >= len(CATEGORIES):
            raise ValueError(f"cannot read {shard.file}: it needs 'pid', and 'label' from 0 to 15")
        for row, label in enumerate(shard.labels):
            read = partial(_read_row, shard, row, shard.parts[row])
            yield Shape(CATEGORIES[label], shard.name(row), read)


def _shapes_listed(listing: Path, homes: dict[Category, Path]) -> Iterator[Shape]:
    with naming(listing):
        listed = _read_listing(listing)
        for category, home in homes.items():
            names = [name for synset, name in listed if synset == category.synset]
            if "points" in by_name(home):
                points, labels = required(home.absolute(), ["points", "points_label"])
                clouds = required(points, [f"{name}.pts" for name in names])
                parts = required(labels, [f"{name}.seg" for name in names])
                reads = [
                    partial(_read_pair, category, *pair) for pair in zip(clouds, parts, strict=True)
                ]
            else:
                tables = required(home.absolute(), [f"{name}.txt" for name in names])
                reads = [partial(_read_table, category, table) for table in tables]
            for name, read in zip(names, reads, strict=True):
                yield Shape(category, f"{category.synset}/{name}", read)


def _read_listing(file: Path) -> list[list[str]]:
    """The synset and the name of each shape."""
    try:
        paths = json.loads(file.read_bytes())
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from error
    if not isinstance(paths, list) or not all(isinstance(p, str) and "/" in p for p in paths):
        raise ValueError('it must be a list of paths like "shape_data/03001627/NAME"')
    listed = [path.split("/")[-2:] for path in paths]
    if unknown := {synset for synset, _ in listed} - {category.synset for category in CATEGORIES}:
        raise ValueError(f"{min(unknown)!r} is none of ShapeNet-Part's categories")
    return listed


def _read_row(shard: Shard, row: int, parts: NDArray[Any]) -> PointCloud:
    category = CATEGORIES[shard.labels[row]]
    with naming(shard.file):
        return _labelled(shard.cloud(row), parts, category, _FIRST_OF_50[category])


def _read_pair(category: Category, points: Path, labels: Path) -> PointCloud:
    cloud = z_up(read_item(points))
    with naming(labels):
        return _labelled(cloud, _numbers(labels, "label", 1)[:, 0], category, first=1)


def _read_table(category: Category, file: Path) -> PointCloud:
    with naming(file):
        table = _numbers(file, "point", 7)
        cloud = z_up(PointCloud(table[:, :3], table[:, 3:6]))
        return _labelled(cloud, table[:, 6], category, _FIRST_OF_50[category])


def _numbers(file: Path, what: str, width: int) -> NDArray[np.float64]:
    if not (rows := Rows.of(without_comments(file.read_bytes()))):
        raise ValueError("it is empty")
    return parse_table(rows, what, width)


def _labelled(cloud: PointCloud, parts: NDArray[Any], category: Category, first: int) -> PointCloud:
    if len(parts) != len(cloud):
        raise ValueError(f"it has {len(parts):,} labels for {len(cloud):,} points")
    allowed = range(first, first + category.part_count)
    if (strange := parts[~np.isin(parts, allowed)]).size:
        raise ValueError(
            f"the {category.name}'s parts are {first} to {allowed[-1]}, not {strange[0]:g}"
        )
    return replace(cloud, features={LABEL: parts.astype(np.int32) - first})
