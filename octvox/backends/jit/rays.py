"""The cells that rays reach, each found from the wall by which a ray enters it."""

import numpy as np

from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.jit.grouping import group_rows
from octvox.backends.jit.orientation import place, signed_area
from octvox.backends.kernels import Array, Axes, unit_axes

# The cells listed before they are sorted and merged, unless more than that are known by then.
_BATCH = 1 << 23


def trace_rays(
    starts: Array, ends: Array, hits: Array, axes: Axes, most: int
) -> tuple[Array, Array, Array, int] | None:
    table = np.array(axes, np.float64)
    whole = unit_axes([axis.cells for axis in axes])
    before = np.concatenate([[0], _most_cells(starts, ends, table)]).cumsum()
    coords, visits, first = np.empty((0, 3), np.int32), np.empty(0, np.int64), 0
    while first < len(ends):
        room = most - len(coords)
        wanted = min(max(len(coords), _BATCH), room)
        end = max(int(np.searchsorted(before, before[first] + wanted, "right")) - 1, first + 1)
        if (steps := before[end] - before[first]) > room:
            return None
        cells, count = np.empty((len(coords) + steps, 3), np.int32), len(coords)
        cells[:count] = coords
        for row in range(first, end, BLOCK // 32):
            rays = slice(row, min(row + BLOCK // 32, end))
            count += _list_cells(starts[rays], ends[rays], table, cells[count:])
        groups = group_rows(cells[:count], whole)
        groups.counts[_places_among(groups.coords, coords)] += visits - 1
        coords, visits, first = groups.coords, groups.counts, end
    ended, counts = group_rows(hits, axes), np.zeros(len(coords), np.int64)
    counts[_places_among(coords, ended.coords)] = ended.counts
    return coords, counts, visits - counts, len(hits) - int(ended.counts.sum())


@kernel
def _places_among(cells: Array, some: Array) -> Array:
    """Both are sorted, and `cells` has all of `some`."""
    places, at = np.empty(len(some), np.int64), 0
    for i in range(len(some)):
        while at < len(cells) - 1 and (
            cells[at, 2] != some[i, 2] or cells[at, 1] != some[i, 1] or cells[at, 0] != some[i, 0]
        ):
            at += 1
        places[i] = at
    return places


@kernel
def _find_ends(starts: Array, ends: Array, row: int, axes: Array, ray: Array) -> bool:
    """Fills rows with its start, its end, their cells, and the first and last cell in the lattice.

    Returns whether the ray comes near the lattice.
    """
    for a in range(3):
        low, top = axes[a, 2], axes[a, 2] + axes[a, 5]
        ray[0, a], ray[1, a] = place(starts[row, a], axes, a), place(ends[row, a], axes, a)
        for end in range(2):
            ray[2 + end, a] = np.floor(ray[end, a]) - (ray[end, a] == top)
        ray[4, a] = max(min(ray[2, a], ray[3, a]), low)
        ray[5, a] = min(max(ray[2, a], ray[3, a]), top - 1)
        if not (np.isfinite(ray[0, a] - ray[1, a]) and ray[4, a] <= ray[5, a]):
            return False
    return True


@kernel
def _most_cells(starts: Array, ends: Array, axes: Array) -> Array:
    counts, ray = np.zeros(len(ends), np.int64), np.empty((6, 3))
    for row in range(len(ends)):
        if _find_ends(starts, ends, row, axes, ray):
            for a in range(3):
                counts[row] += int(ray[5, a] - ray[4, a]) + 1
    return counts


@kernel
def _beside(ray: Array, a: int, wall: float, b: int) -> tuple[float, bool]:
    """The cell on axis b just past a wall of axis a, and whether a wall of b is crossed there."""
    from_a, to_a, from_b, to_b = ray[0, a], ray[1, a], ray[0, b], ray[1, b]
    first, last = ray[2, b], ray[3, b]
    if first == last:
        return first, False
    at = from_b + (wall - from_a) * ((to_b - from_b) / (to_a - from_a))
    nearest = np.rint(at)
    beyond = at - nearest
    if abs(beyond) <= 2.0**-49 * (abs(from_b) + abs(to_b)):
        beyond = signed_area((from_a, from_b), (to_a, to_b), (wall, nearest)) * (from_a - to_a)
    if beyond == 0 and min(first, last) < nearest <= max(first, last):
        return nearest - (last < first), True
    return min(nearest - (beyond < 0), max(first, last)), False


@kernel
def _list_cells(starts: Array, ends: Array, axes: Array, out: Array) -> int:
    count, ray = 0, np.empty((6, 3))
    for row in range(len(ends)):
        if not _find_ends(starts, ends, row, axes, ray):
            continue
        for a in range(3):
            b, c = (a + 1) % 3, (a + 2) % 3
            for step in range(int(ray[5, a] - ray[4, a]) + 1):
                cell = ray[4, a] + step
                if cell == ray[2, a]:  # No wall leads to the first cell. It is listed once.
                    on_b, on_c, is_listed = ray[2, b], ray[2, c], a > 0
                else:
                    wall = cell + (cell < ray[2, a])
                    on_b, with_b = _beside(ray, a, wall, b)
                    on_c, with_c = _beside(ray, a, wall, c)
                    is_listed = (with_b and b < a) or (with_c and c < a)
                if (
                    not is_listed
                    and ray[4, b] <= on_b <= ray[5, b]
                    and ray[4, c] <= on_c <= ray[5, c]
                ):
                    out[count, a] = cell - axes[a, 2]
                    out[count, b], out[count, c] = on_b - axes[b, 2], on_c - axes[c, 2]
                    count += 1
    return count
