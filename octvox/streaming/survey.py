"""Many files as one cloud, in pieces."""

import copy
import glob
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from octvox.backends import choose_backend
from octvox.backends.kernels import Box
from octvox.checks import as_vectors
from octvox.io.cloud import PointCloud
from octvox.io.pieces import Piece
from octvox.io.reading import pieces_of
from octvox.streaming.recipe import Recipe
from octvox.streaming.tally import Tally, tally_cloud
from octvox.voxels.attributes import check_attributes
from octvox.voxels.placement import box_around


class Source(NamedTuple):
    path: str
    piece: Piece


class Survey(NamedTuple):
    """What to make of the files. Its methods run where the files are, which may be on a worker."""

    recipe: Recipe
    normals: bool
    features: list[str] | None  # None for all.
    refuses_meshes: bool = False

    def sources(self, paths: Sequence[str]) -> list[Source]:
        """Checks every header first, so that a mistake is not found after hours of reading."""
        files = [[Source(path, piece) for piece in pieces_of(path)] for path in expanded(paths)]
        reduce = self.recipe.reduce
        named = {*(self.features or ()), *(reduce if isinstance(reduce, Mapping) else ())}
        seen: dict[str, None] = {}
        for first, *_ in files:
            if named - seen.keys():
                seen |= dict.fromkeys(first.piece.read().features)
        check_attributes(named, seen)
        return [source for sources in files for source in sources]

    def box(self, sources: Sequence[Source]) -> Box:
        kernels = choose_backend(self.recipe.backend)
        clouds = (as_vectors(source.piece.read().points, "points") for source in sources)
        return box_around([kernels.bounding_boxes([kernels.adopt(each)])[0] for each in clouds])

    def around(self, boxes: list[Box]) -> Survey:
        """With the cube that `voxelize` would put around all the points."""
        placement = copy.copy(self.recipe.placement)
        placement.fixed = placement.around(box_around(boxes))
        return self._replace(recipe=self.recipe._replace(placement=placement))

    def read(self, source: Source, take: Callable[[Iterator[Tally]], None]) -> None:
        cloud = source.piece.read()
        if self.refuses_meshes and cloud.faces is not None and len(cloud.faces):
            raise ValueError(
                f"{source.path} is a mesh: voxelize it alone, or add --points to take its vertices"
            )
        named = cloud.features.items()
        features = {name: v for name, v in named if self.features is None or name in self.features}
        normals = cloud.normals if self.normals else None
        try:
            take(tally_cloud(self.recipe, PointCloud(cloud.points, normals, features)))
        except ValueError as error:
            raise ValueError(f"cannot add {source.path}: {error}") from error


def as_paths(paths: Any) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    try:
        names = list(map(os.fsdecode, given))
    except TypeError:
        raise ValueError("paths must be files' names, or a pattern such as 'tiles/*.laz'") from None
    if not names:
        raise ValueError("there are no files to voxelize")
    return names


def expanded(paths: Sequence[str]) -> Iterator[str]:
    """A name that no file has is taken as a pattern."""
    for path in paths:
        yield from [path] if os.path.lexists(path) else sorted(glob.glob(path)) or [path]
