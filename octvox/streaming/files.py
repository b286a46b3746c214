"""Files of any size and number to one grid."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from octvox.backends.kernels import Array
from octvox.progress import progress_bar
from octvox.streaming.finish import join
from octvox.streaming.outline import Outline
from octvox.streaming.recipe import Recipe
from octvox.streaming.store import Store
from octvox.streaming.survey import Source, Survey, as_paths
from octvox.voxels.features import Reduce, check_reduce
from octvox.voxels.grid import VoxelGrid
from octvox.voxels.placement import Placement
from octvox.voxels.request import least_coherence

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def voxelize_files(
    paths: Paths, resolution: int | Sequence[int] | Array | None = None, **arguments: Any
) -> VoxelGrid:
    """The grid that `voxelize` would give of all the files' points, read a piece at a time.

    Args:
        paths: Files that `read` takes, or a pattern such as "tiles/*.laz".
        resolution: As in `voxelize`. Without `bounds`, the files are read twice.
        voxel_size, bounds, centroids, oriented, backend: As in `voxelize`.
        normals: Average the files' normals, if they have any. On by default.
        features: The attributes to reduce: True for all, which is the default, False, or names.
        reduce: Overrides the reductions that fit those attributes.
        cluster: Run on Dask: True for a local cluster, a number of local workers, a scheduler's
            address, or a `Client`.
        progress: Show a progress bar in a terminal or a notebook.
    """
    with streamed(paths, resolution, **arguments) as (_, parts):
        return join(parts)


def voxelize_files_in_parts(
    paths: Paths, resolution: int | Sequence[int] | Array | None = None, **arguments: Any
) -> Iterator[VoxelGrid]:
    """The grid of `voxelize_files`, as `GridBuilder.parts` gives it. `save` takes this."""
    with streamed(paths, resolution, **arguments) as (_, parts):
        yield from parts


@contextlib.contextmanager
def streamed(
    paths: Paths,
    resolution: int | Sequence[int] | Array | None = None,
    *,
    voxel_size: float | Sequence[float] | Array | None = None,
    bounds: Any = None,
    centroids: bool = False,
    normals: bool = True,
    oriented: bool | None = None,
    features: bool | Collection[str] = True,
    reduce: Reduce = None,
    backend: str | None = None,
    cluster: Any = None,
    progress: bool = False,
    refuses_meshes: bool = False,
) -> Iterator[tuple[Outline, Iterator[VoxelGrid]]]:
    """Reads the files on entry. The parts are merged as they are asked for."""
    placement = Placement(resolution, voxel_size, bounds)
    recipe = Recipe(placement, bool(centroids), least_coherence(oriented), reduce, backend)
    survey = Survey(recipe, bool(normals), _as_names(features), refuses_meshes)
    if survey.features is not None:
        check_reduce(reduce, survey.features)
    names = as_paths(paths)
    with contextlib.ExitStack() as stack:
        if cluster is None or cluster is False:
            result = _on_this_machine(survey, names, progress)
        else:
            from octvox.streaming.cluster import connected, on_cluster

            result = on_cluster(stack.enter_context(connected(cluster)), survey, names, progress)
        with progress_bar("Merging", None, progress):
            yield result


def _on_this_machine(
    survey: Survey, paths: list[str], progress: bool
) -> tuple[Outline, Iterator[VoxelGrid]]:
    sources = survey.sources(paths)

    def for_each[T](title: str, work: Callable[[Source], T]) -> list[T]:
        results = []
        with progress_bar(title, sum(source.piece.size for source in sources), progress) as advance:
            for source in sources:
                results.append(work(source))
                advance(source.piece.size)
        return results

    if survey.recipe.placement.needs_extent:
        survey = survey.around(for_each("Measuring", lambda source: survey.box([source])))
    store = Store(survey.recipe)
    for_each("Reading", lambda source: survey.read(source, store.extend))
    return store.outline, store.parts()


def _as_names(features: Any) -> list[str] | None:
    if isinstance(features, bool):
        return None if features else []
    names = [features] if isinstance(features, str) else features
    if not isinstance(names, list | tuple | set) or not all(isinstance(n, str) for n in names):
        raise ValueError("features must be True, False or the names of the files' attributes")
    return list(names)
