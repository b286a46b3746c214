"""Fitting planes, by the rules that csrc/rules/plane.hpp explains."""

import math

import numpy as np

from octvox.backends.jit.compile import kernel
from octvox.backends.jit.normals import Scatter, dominant_axis, unit
from octvox.backends.kernels import Array, Triple


@kernel
def fit_normals(points: Array, rows: Array, neighbours: Array, facing: Array, out: Array) -> None:
    """`facing` is a viewpoint and then 1, or a direction and then 0."""
    half_step = 2.0**-25 if points.itemsize == 4 else 2.0**-54
    for i, row in enumerate(rows):
        at = _point(points, row)
        _, covariance = _moments(points, neighbours[i], at, 1.0)
        noise = 0.0
        for a in range(3):
            if covariance[a] > 0 and at[a] != 0:
                noise += math.ldexp(half_step, math.frexp(at[a])[1]) ** 2
        normal = _plane_normal(covariance, noise)
        alignment = 0.0
        for a in range(3):
            alignment += normal[a] * (facing[a] - facing[3] * at[a])
        for a in range(3):
            out[row, a] = (-normal[a] if alignment < 0 else normal[a]) + 0.0


@kernel
def strays_from_plane(points: Array, rows: Array, scale: float, tolerance: float) -> bool:
    origin = _point(points, rows[0])
    (mx, my, mz), covariance = _moments(points, rows, origin, scale)
    nx, ny, nz = _plane_normal(covariance, 0.0)
    for row in rows:
        x, y, z = _offset(points, row, origin, scale)
        if abs(x * nx + y * ny + z * nz - (mx * nx + my * ny + mz * nz)) > tolerance * scale:
            return True
    return False


@kernel
def strays_from_axis(normals: Array, rows: Array, sine: float) -> bool:
    scatter = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for row in rows:
        x, y, z = unit(*_point(normals, row))
        if x == x:
            scatter = _add_products(scatter, x, y, z, 1.0)
    ax, ay, az = dominant_axis(scatter)
    for row in rows:
        x, y, z = unit(*_point(normals, row))
        if x * x + y * y + z * z - (x * ax + y * ay + z * az) ** 2 > sine * sine:
            return True
    return False


@kernel
def _point(points: Array, row: int) -> Triple:
    return np.float64(points[row, 0]), np.float64(points[row, 1]), np.float64(points[row, 2])


@kernel
def _offset(points: Array, row: int, origin: Triple, scale: float) -> Triple:
    x, y, z = _point(points, row)
    return (x - origin[0]) * scale, (y - origin[1]) * scale, (z - origin[2]) * scale


@kernel
def _add_products(scatter: Scatter, x: float, y: float, z: float, weight: float) -> Scatter:
    xx, yy, zz, xy, xz, yz = scatter
    return (
        xx + x * x * weight,
        yy + y * y * weight,
        zz + z * z * weight,
        xy + x * y * weight,
        xz + x * z * weight,
        yz + y * z * weight,
    )


@kernel
def _moments(points: Array, rows: Array, origin: Triple, scale: float) -> tuple[Triple, Scatter]:
    """The mean and the covariance of the scaled offsets from a nearby origin."""
    sx = sy = sz = 0.0
    products = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for row in rows:
        x, y, z = _offset(points, row, origin, scale)
        sx, sy, sz = sx + x, sy + y, sz + z
        products = _add_products(products, x, y, z, 1.0)
    s = 1 / len(rows)
    xx, yy, zz, xy, xz, yz = _add_products(products, sx, sy, sz, -s)
    return (sx * s, sy * s, sz * s), (xx * s, yy * s, zz * s, xy * s, xz * s, yz * s)


@kernel
def _plane_normal(covariance: Scatter, noise: float) -> Triple:
    xx, yy, zz, xy, xz, yz = covariance
    s = 1 / (xx + yy + zz)
    xx, yy, zz, xy, xz, yz = xx * s, yy * s, zz * s, xy * s, xz * s, yz * s
    cofactors = (
        yy * zz - yz * yz,
        xx * zz - xz * xz,
        xx * yy - xy * xy,
        xz * yz - xy * zz,
        xy * yz - xz * yy,
        xy * xz - xx * yz,
    )
    has_plane = cofactors[0] + cofactors[1] + cofactors[2] > max(1e-10, min(noise * s, 0.1))
    return dominant_axis(cofactors) if has_plane else (0.0, 0.0, 0.0)
