"""Holding any number of partials in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import Any

from octvox.backends import choose_backend
from octvox.streaming.finish import finish
from octvox.streaming.merge import merge
from octvox.streaming.partial import Partial
from octvox.streaming.ranges import by_range
from octvox.streaming.recipe import Recipe
from octvox.streaming.spill import SpillFile
from octvox.streaming.tally import Tally
from octvox.voxels.grid import VoxelGrid

MEMORY_BYTES = 192 << 20

# Chunks that overlap repeat their cells, so the file is merged whenever it has grown this much.
_GROWTH = 4


class Store:
    """Partials in the order of their rows: first those on disk, and then those in memory."""

    def __init__(self, recipe: Recipe, *tallies: Tally) -> None:
        self.recipe, self.outline = recipe, recipe.empty_outline()
        self._on_disk: tuple[Partial, ...] = ()
        self._in_memory: list[Partial] = []
        self._memory_used = 0
        self._disk_allowed = _GROWTH**2 * MEMORY_BYTES
        self._file: SpillFile | None = None
        self.extend(tallies)

    @property
    def tally(self) -> Tally:
        return Tally(self.outline, [*self._on_disk, *self._in_memory])

    def extend(self, tallies: Iterable[Tally]) -> None:
        """With all of them, or on any error with none."""
        before, held = dict(vars(self)), len(self._in_memory)
        try:
            for outline, partials in tallies:
                self.outline = self.outline.then(outline)
                for partial in partials:
                    self._in_memory.append(partial)
                    self._memory_used += partial.nbytes
                    if self._memory_used > MEMORY_BYTES:
                        self._make_room()
        except BaseException:
            vars(self).update(before)
            del self._in_memory[held:]
            raise

    def parts(self) -> Iterator[VoxelGrid]:
        outline, partials = self.tally
        self.recipe.check_names(outline)
        cuts = enumerate(by_range(partials))
        return (finish(self.recipe, outline, number == 0, cut) for number, cut in cuts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.recipe, self.tally)

    def _make_room(self) -> None:
        self._in_memory = list(self._merged(self._in_memory))
        self._memory_used = _bytes_in(self._in_memory)
        if self._memory_used <= MEMORY_BYTES // 2:
            return
        self._file = self._file or SpillFile()
        self._on_disk += _spilled(self._in_memory, self._file)
        self._in_memory, self._memory_used = [], 0
        if _bytes_in(self._on_disk) > self._disk_allowed:
            self._file = SpillFile()
            self._on_disk = _spilled(self._merged(self._on_disk), self._file)
            self._disk_allowed = max(self._disk_allowed, _GROWTH * _bytes_in(self._on_disk))

    def _merged(self, partials: Iterable[Partial]) -> Iterator[Partial]:
        kernels = choose_backend(self.recipe.backend)
        return (merge(cut, self.outline.lattice, kernels) for cut in by_range(list(partials)))


def _spilled(partials: Iterable[Partial], file: SpillFile) -> tuple[Partial, ...]:
    return tuple(partial.with_arrays(file.keep) for partial in partials)


def _bytes_in(partials: Iterable[Partial]) -> int:
    return sum(partial.nbytes for partial in partials)
