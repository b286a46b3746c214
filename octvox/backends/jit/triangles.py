"""What a triangle meets, by the rules that csrc/rules/triangle.hpp explains."""

import numpy as np

from octvox.backends.jit.compile import kernel
from octvox.backends.jit.orientation import Pair, signed_area, signed_volume
from octvox.backends.kernels import Array, Triple

type Triangle = tuple[Triple, Triple, Triple]


@kernel
def triangle_of(points: Array, faces: Array, face: int) -> Triangle:
    p, q, r = faces[face, 0], faces[face, 1], faces[face, 2]
    return (
        (np.float64(points[p, 0]), np.float64(points[p, 1]), np.float64(points[p, 2])),
        (np.float64(points[q, 0]), np.float64(points[q, 1]), np.float64(points[q, 2])),
        (np.float64(points[r, 0]), np.float64(points[r, 1]), np.float64(points[r, 2])),
    )


@kernel
def is_finite(triangle: Triangle) -> bool:
    zero = 0.0
    for x, y, z in triangle:
        zero += (x - x) + (y - y) + (z - z)
    return zero == 0


@kernel
def normal_of(triangle: Triangle) -> Triple:
    p, q, r = triangle
    ax, ay, az = q[0] - p[0], q[1] - p[1], q[2] - p[2]
    bx, by, bz = r[0] - p[0], r[1] - p[1], r[2] - p[2]
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@kernel
def _along(point: Triple, axis: int) -> Pair:
    x, y, z = point
    return (y, z) if axis == 0 else (z, x) if axis == 1 else (x, y)


@kernel
def facing(triangle: Triangle, axis: int) -> float:
    """-1 if it runs clockwise as seen down an axis, and otherwise 1."""
    p, q, r = triangle
    return -1.0 if signed_area(_along(p, axis), _along(q, axis), _along(r, axis)) < 0 else 1.0


@kernel
def _is_outside(p: Pair, q: Pair, inward: float, low: Pair, high: Pair) -> bool:
    u = high[0] if inward * (q[1] - p[1]) < 0 else low[0]
    v = high[1] if inward * (q[0] - p[0]) > 0 else low[1]
    return inward * signed_area(p, q, (u, v)) < 0


@kernel
def shadows_meet(triangle: Triangle, axis: int, inward: float, low: Triple, high: Triple) -> bool:
    """Whether it and a box that its bounding box meets overlap, as seen down an axis."""
    p, q, r = _along(triangle[0], axis), _along(triangle[1], axis), _along(triangle[2], axis)
    lo, hi = _along(low, axis), _along(high, axis)
    return not (
        _is_outside(p, q, inward, lo, hi)
        | _is_outside(q, r, inward, lo, hi)
        | _is_outside(r, p, inward, lo, hi)
    )


@kernel
def touches(triangle: Triangle, facings: Triple, low: Triple, high: Triple) -> bool:
    """Whether it shares a point with a closed box that its bounding box does."""
    x, y, z = facings
    front = high[0] if x > 0 else low[0], high[1] if y > 0 else low[1], high[2] if z > 0 else low[2]
    back = low[0] if x > 0 else high[0], low[1] if y > 0 else high[1], low[2] if z > 0 else high[2]
    p, q, r = triangle
    return (
        signed_volume(p, q, r, front) >= 0
        and signed_volume(p, q, r, back) <= 0
        and shadows_meet(triangle, 0, x, low, high)
        and shadows_meet(triangle, 1, y, low, high)
        and shadows_meet(triangle, 2, z, low, high)
    )


@kernel
def crossing(triangle: Triangle, axis: int, line: Pair) -> float:
    weighted = weights = 0.0
    lefts = rights = 0
    for i in range(3):
        p, q = _along(triangle[(i + 1) % 3], axis), _along(triangle[(i + 2) % 3], axis)
        area = signed_area(p, q, line)
        side = area if area != 0 else p[1] - q[1] if p[1] != q[1] else q[0] - p[0]
        lefts, rights = lefts + (side > 0), rights + (side < 0)
        weighted += area * (triangle[i][axis] - triangle[0][axis])
        weights += area
    return triangle[0][axis] + weighted / weights if lefts == 3 or rights == 3 else np.nan
