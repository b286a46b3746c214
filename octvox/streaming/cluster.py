"""The same tallies, cuts and merges as tasks on Dask. Only outlines and marks reach the client."""

import concurrent.futures
import contextlib
import functools
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from octvox.backends import choose_backend
from octvox.backends.threads import get_num_threads
from octvox.checks import as_count
from octvox.progress import progress_bar
from octvox.streaming import ranges
from octvox.streaming.finish import finish
from octvox.streaming.merge import merge
from octvox.streaming.outline import Outline
from octvox.streaming.partial import Cell, Partial
from octvox.streaming.survey import Source, Survey, expanded
from octvox.streaming.tally import Tally
from octvox.voxels.grid import VoxelGrid

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError(f"a cluster needs Dask ({error}); install octvox's dask extra") from error

# The work is divided by the data alone, so the number of workers changes no bit of the result.
_FEWEST_TASKS, _MOST_PIECES_A_TASK, _FEWEST_RANGES = 32, 4, 8

# Ctrl-C reaches the workers too. They are to be stopped from here, with no traceback.
_IGNORE_INTERRUPTS = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


class _Report(NamedTuple):
    outline: Outline
    ends: tuple[Cell, Cell] | None
    marks: list[tuple[Cell, int]]


@contextlib.contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """A client. What is started here is stopped here."""
    with contextlib.ExitStack() as stack:
        if isinstance(cluster, int):
            # Dask would give up for good on a worker that takes 15 s to start again.
            stack.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "1w"}))
            cluster = stack.enter_context(_local_cluster(cluster))
        if not isinstance(cluster, distributed.Client):
            if not isinstance(cluster, str) and not hasattr(cluster, "scheduler_address"):
                raise ValueError(
                    f"cluster must be True, a count, an address or a Client, not {cluster!r}"
                )
            cluster = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        try:
            yield cluster
        except distributed.KilledWorker as error:
            raise RuntimeError(
                f"workers keep dying, perhaps for lack of memory: {error}"
            ) from error
        except concurrent.futures.CancelledError as error:
            raise RuntimeError(f"the cluster gave up the work: {error}") from error


def _local_cluster(workers: int) -> Any:
    cores = get_num_threads()
    workers = cores if workers is True else as_count(workers, "the number of workers", 1, 1024)
    # Each process serves health checks even with no dashboard, by default on every interface.
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = private | {
        "nthreads": 1,
        "memory_limit": 1 / workers,
        "env": {"OCTVOX_NUM_THREADS": str(max(cores // workers, 1))},
        "preload": [_IGNORE_INTERRUPTS],
        "silence_logs": logging.CRITICAL,
    }
    return distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": private | {"port": 0}},
        workers={
            number: {"cls": distributed.Nanny, "options": worker} for number in range(workers)
        },
        silence_logs=logging.CRITICAL,
    )


def on_cluster(
    client: Any, survey: Survey, paths: list[str], progress: bool
) -> tuple[Outline, Iterator[VoxelGrid]]:
    def submit(task: Callable[..., Any], *known: Any, after: Sequence[Any] = ()) -> Any:
        # Bound beforehand, since Dask looks inside arguments and rebuilds the tuples among them.
        return client.submit(functools.partial(task, *known), *after, pure=False)

    # A worker has a folder of its own, and may see files that this machine does not.
    absolute = [os.path.join(os.getcwd(), path) for path in expanded(paths)]
    sources = submit(survey.sources, absolute).result()
    size = min(max(len(sources) // _FEWEST_TASKS, 1), _MOST_PIECES_A_TASK)
    groups = [sources[start : start + size] for start in range(0, len(sources), size)]

    def results(title: str, futures: list[Any]) -> list[Any]:
        with progress_bar(title, len(futures), progress) as advance:
            for _ in distributed.as_completed(futures, with_results=True, loop=client.loop):
                advance(1)
        return list(client.gather(futures))

    if survey.recipe.placement.needs_extent:
        boxes = [submit(survey.box, group) for group in groups]
        survey = survey.around(results("Measuring", boxes))
    tallies = [submit(_tally, survey, group) for group in groups]
    reports = results("Reading", [submit(_report, after=[tally]) for tally in tallies])
    outline = functools.reduce(Outline.then, (report.outline for report in reports))
    survey.recipe.check_names(outline)

    marks = [mark for report in reports for mark in report.marks]
    total = sum(size for _, size in marks)
    parts: list[Any] = []
    for cells in ranges.choose_ranges(marks, min(total // _FEWEST_RANGES + 1, ranges.RANGE_BYTES)):
        cuts = [
            submit(_cut, cells, after=[tally])
            for tally, report in zip(tallies, reports, strict=True)
            if report.ends and cells.meets(*report.ends)
        ]
        parts.append(submit(finish, survey.recipe, outline, not parts, after=cuts))
    return outline, _fetched(parts)


def _tally(survey: Survey, sources: Sequence[Source]) -> Tally:
    tallies: list[Tally] = []
    for source in sources:
        survey.read(source, tallies.extend)
    outline = functools.reduce(Outline.then, (tally.outline for tally in tallies))
    partials = [partial for tally in tallies for partial in tally.partials]
    if len(partials) > 1:
        partials = [merge(partials, outline.lattice, choose_backend(survey.recipe.backend))]
    return Tally(outline, partials)


def _report(tally: Tally) -> _Report:
    if not tally.partials:
        return _Report(tally.outline, None, [])
    [partial] = tally.partials
    finest = min(partial.nbytes, ranges.RANGE_BYTES)
    return _Report(tally.outline, partial.ends, ranges.marks_of(partial, finest))


def _cut(cells: ranges.Range, tally: Tally) -> list[Partial]:
    return ranges.cut_out(tally.partials, cells)


def _fetched(futures: list[Any]) -> Iterator[VoxelGrid]:
    """Each is let go once it has arrived."""
    futures.reverse()
    while futures:
        yield futures.pop().result()
