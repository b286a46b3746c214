"""The three ways to place a grid, in plain float64 arithmetic that every back end shares."""

import math
import struct
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from octvox.backends.kernels import FARTHEST_PLACE, INDEX_LIMIT, Axes, Axis, Box, Triple
from octvox.checks import as_numbers, as_triple

_LARGEST = sys.float_info.max
_NO_POINTS: Box = ((math.inf,) * 3, (-math.inf,) * 3)


class Lattice(NamedTuple):
    axes: Axes
    # The axes of a world lattice admit every finite value, having been fitted to the points.
    world: bool = False

    def axes_for_other_points(self) -> Axes:
        """Axes that drop whatever lies outside the grid."""
        return tuple(map(_cut_to_cells, self.axes)) if self.world else self.axes

    @property
    def shape(self) -> tuple[int, int, int]:
        x, y, z = self.axes
        return x.cells, y.cells, z.cells

    @property
    def offset(self) -> tuple[int, int, int]:
        x, y, z = self.axes
        return x.offset, y.offset, z.offset

    def coarsened(self, halvings: int) -> Lattice:
        """From the same corner, with 2**halvings of these cells on each side of one."""
        if halvings == 0:
            return self
        return Lattice(
            tuple(
                Axis(a.corner, a.size * 2**halvings, 0, a.low, a.high, -(-a.cells >> halvings))
                for a in self.axes
            )
        )


class Placement:
    """A checked choice of `resolution` or `voxel_size`, and `bounds`."""

    def __init__(self, resolution: Any, voxel_size: Any, bounds: Any) -> None:
        if (resolution is None) == (voxel_size is None):
            raise ValueError("give exactly one of resolution and voxel_size")
        self._shape = None if resolution is None else _resolution(resolution)
        self._size = None if voxel_size is None else as_voxel_size(voxel_size)
        self.fixed = None if bounds is None else self._within(bounds, voxel_size)

    @property
    def needs_extent(self) -> bool:
        """Whether the cells themselves, and not only their number, depend on the points."""
        return self.fixed is None and self._size is None

    def around(self, box: Box = _NO_POINTS) -> Lattice:
        """The lattice of a cloud with this bounding box."""
        if self.fixed is not None:
            return self.fixed
        if self._size is not None:
            return Lattice(tuple(map(_world_axis, *box, self._size, strict=True)), world=True)
        assert self._shape is not None
        return Lattice(_centred_cube(box, self._shape))

    def around_shapes(self, box: Box, what: str) -> Lattice:
        """The same for triangles or rays, which count even where they reach outside the bounds."""
        lattice = self.around(box)
        for low, high, axis in zip(*box, lattice.axes, strict=True):
            if (
                low <= high
                and max(axis.start - low, high - axis.start) / axis.size > FARTHEST_PLACE
            ):
                raise ValueError(
                    f"{what} from {low} to {high} are over the limit of {FARTHEST_PLACE:.3g} cells "
                    f"of size {axis.size} from {axis.start}; leave out strays, or use larger voxels"
                )
        return lattice

    def _within(self, bounds: Any, voxel_size: Any) -> Lattice:
        ends = _ends_of(bounds)
        lows, highs = as_bounds(ends)
        precision = 0.0 if self._size is None else _precision(*ends, voxel_size)
        axes = []
        for a, (low, high) in enumerate(zip(lows, highs, strict=True)):
            if self._size is not None:
                size = self._size[a]
                cells = _cells_between(low, high, size, precision)
            else:
                assert self._shape is not None
                cells = self._shape[a]
                size = _cell_size(high - low, cells)
            axes.append(Axis(low, size, 0, low, high, cells))
        return Lattice(tuple(axes))


def lattice_at(origin: Any, voxel_size: Any, shape: tuple[int, ...]) -> Lattice:
    """The lattice of a dense array. An axis with no cells admits nothing."""
    axes = zip(as_triple(origin, "origin"), as_voxel_size(voxel_size), shape, strict=True)
    return Lattice(
        tuple(
            Axis(
                low, size, 0, low, min(low + cells * size, _LARGEST) if cells else -math.inf, cells
            )
            for low, size, cells in axes
        )
    )


def widened_to_touch(lattice: Lattice, box: Box) -> Lattice:
    """A world lattice, with the cells below it if the box starts on their wall."""
    axes = []
    for low, axis in zip(box[0], lattice.axes, strict=True):
        if lattice.world and low / axis.size == axis.offset:
            if axis.cells == INDEX_LIMIT:
                raise _too_many_cells(low, low + axis.cells * axis.size, axis.size)
            axis = axis._replace(offset=axis.offset - 1, cells=axis.cells + 1)
        axes.append(axis)
    return lattice._replace(axes=tuple(axes))


def box_around(boxes: list[Box]) -> Box:
    lows, highs = zip(*boxes, strict=True)
    x0, y0, z0 = map(min, zip(*lows, strict=True))
    x1, y1, z1 = map(max, zip(*highs, strict=True))
    return (x0, y0, z0), (x1, y1, z1)


def common_lattice(lattices: list[Lattice]) -> tuple[Lattice, list[list[int]]]:
    """One that has all their cells, and where each one's begin in it."""
    first = lattices[0]
    if all(lattice == first for lattice in lattices):
        return first, [[0, 0, 0]] * len(lattices)
    sizes = {tuple(axis.size for axis in lattice.axes) for lattice in lattices}
    if len(sizes) > 1 or not all(lattice.world for lattice in lattices):
        raise ValueError(
            "the grids' cells do not line up: give them all the same voxel_size and no bounds, "
            "or the same bounds"
        )
    axes = []
    for parts in zip(*(lattice.axes for lattice in lattices), strict=True):
        spans = [(axis.offset, axis.offset + axis.cells) for axis in parts if axis.cells]
        low, end = min(low for low, _ in spans), max(end for _, end in spans)
        if end - low > INDEX_LIMIT:
            raise _too_many_cells(low * parts[0].size, end * parts[0].size, parts[0].size)
        axes.append(parts[0]._replace(offset=low, cells=end - low))
    shifts = [
        [
            own.offset - axis.offset if own.cells else 0
            for own, axis in zip(each.axes, axes, strict=True)
        ]
        for each in lattices
    ]
    return Lattice(tuple(axes), world=True), shifts


def _ends_of(bounds: Any) -> tuple[Any, Any]:
    try:
        lo, hi = bounds
    except TypeError, ValueError:
        raise ValueError(
            f"bounds must be (lo, hi), each a number or three, not {bounds!r}"
        ) from None
    return lo, hi


def as_bounds(bounds: Any) -> Box:
    lo, hi = _ends_of(bounds)
    lows, highs = as_triple(lo, "bounds' lo"), as_triple(hi, "bounds' hi")
    if not (lows[0] < highs[0] and lows[1] < highs[1] and lows[2] < highs[2]):
        raise ValueError(f"bounds' hi must be above lo on every axis: {lows}, {highs}")
    return lows, highs


def as_voxel_size(value: Any) -> Triple:
    size = as_triple(value, "voxel_size")
    if min(size) <= 0:
        raise ValueError(f"voxel_size must be above zero, not {value!r}")
    return size


def _resolution(value: Any) -> tuple[int, ...]:
    if type(value) is int and 1 <= value <= INDEX_LIMIT:
        return value, value, value
    cells = (value,) * 3 if type(value) is int else as_triple(value, "resolution")
    if min(cells) < 1 or max(cells) > INDEX_LIMIT or cells != (shape := tuple(map(int, cells))):
        mend = "; for the size of a cell, use voxel_size=" if isinstance(value, float) else ""
        raise ValueError(
            f"resolution must be a whole number of cells from 1 to {INDEX_LIMIT:,}, "
            f"not {value!r}{mend}"
        )
    return shape


def _centred_cube(box: Box, shape: tuple[int, ...]) -> Axes:
    lows, highs = box if box[0][0] < math.inf else ((0.0,) * 3,) * 2
    side = max(highs[0] - lows[0], highs[1] - lows[1], highs[2] - lows[2]) or 1.0
    axes = []
    for low, high, cells in zip(lows, highs, shape, strict=True):
        start = (low + high) / 2 - side / 2
        end = start + side
        if not math.isfinite(end):
            raise ValueError(f"a cube around points from {lows} to {highs} overflows float64")
        # Rounding may leave an extreme point just outside the cube. It still belongs.
        low, high = low if low < start else start, high if high > end else end
        axes.append(Axis(start, _cell_size(side, cells), 0, low, high, cells))
    return tuple(axes)


def _cell_size(extent: float, cells: int) -> float:
    if not 0 < extent / cells < math.inf:
        raise ValueError(f"float64 cannot divide an extent of {extent} into {cells} cells")
    return extent / cells


def _world_axis(low: float, high: float, size: float) -> Axis:
    if low > high:
        return Axis(0.0, size, 0, -_LARGEST, _LARGEST, 0)
    if not -(2.0**63) <= low / size <= high / size < 2.0**63:
        raise ValueError(
            f"points from {low} to {high} have cell numbers beyond int64 at voxel_size {size}; "
            "use a larger voxel_size, or bounds= to leave out stray points"
        )
    first = math.floor(low / size)
    cells = math.floor(high / size) - first + 1
    if cells > INDEX_LIMIT:
        raise _too_many_cells(low, high, size)
    return Axis(0.0, size, first, -_LARGEST, _LARGEST, cells)


def _cells_between(low: float, high: float, size: float, precision: float) -> int:
    quotient = (high - low) / size
    if not quotient <= INDEX_LIMIT + 1:
        raise _too_many_cells(low, high, size)
    # Each bound carries its own rounding, which a subtraction does not shrink.
    slack = min(2 * precision * (abs(low) + abs(high)) / size, 0.01)
    cells = max(1, math.ceil(quotient - slack))
    if cells > INDEX_LIMIT:
        raise _too_many_cells(low, high, size)
    return cells


def _precision(*values: Any) -> float:
    """The relative rounding of the least precise of some arguments."""
    single = any(as_numbers(value, "bounds").dtype == np.float32 for value in values)
    return 2.0**-23 if single else 2.0**-52


def _too_many_cells(low: float, high: float, size: float) -> ValueError:
    return ValueError(
        f"{low} to {high} is {(high - low) / size:.3g} cells of size {size}, over the limit of "
        f"{INDEX_LIMIT:,} on an axis; use a larger voxel_size, or bounds= around what matters"
    )


def _cut_to_cells(axis: Axis) -> Axis:
    low = _first_float(lambda value: value / axis.size >= axis.offset)
    beyond = _first_float(lambda value: value / axis.size >= axis.offset + axis.cells)
    return axis._replace(low=low, high=math.nextafter(beyond, -math.inf))


def _first_float(reached: Callable[[float], bool]) -> float:
    """Where a rising condition turns true: a finite float, or infinity."""

    def nth(n: int) -> float:
        return math.copysign(struct.unpack("d", struct.pack("q", abs(n)))[0], n)

    high = 0x7FF << 52  # The bits of infinity.
    low = 1 - high
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if reached(nth(middle)) else (middle + 1, high)
    return nth(low)
