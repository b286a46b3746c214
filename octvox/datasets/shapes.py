"""Random shapes of a few kinds, standing on z."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from octvox.datasets.solids import box, joined, revolved
from octvox.io import PointCloud
from octvox.meshes import sample_mesh_with_faces

CHAIR_PARTS = ("back", "seat", "leg", "arm")
_SIGNS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


def _box(rng: Generator) -> PointCloud:
    half = rng.uniform(0.5, 1, 3)
    return box(-half, half)


def _cone(rng: Generator) -> PointCloud:
    height, tip = rng.uniform(1.3, 3), rng.uniform(0, 0.15)
    return revolved([0, 1, tip, 0], [0, 0, height, height])


def _cylinder(rng: Generator) -> PointCloud:
    height = rng.uniform(2, 4.5)
    return revolved([0, 1, 1, 0], [0, 0, height, height])


def _sphere(rng: Generator) -> PointCloud:
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 9)
    return revolved(np.cos(latitude).round(6), np.sin(latitude) * rng.uniform(0.8, 1.2))


def _table(rng: Generator) -> PointCloud:
    x, y, height = rng.uniform([0.7, 0.5, 0.8], [1, 0.9, 1.4])
    thickness, leg = rng.uniform(0.06, 0.16), rng.uniform(0.04, 0.1)
    top = box([-x, -y, height], [x, y, height + thickness])
    inset = rng.uniform(leg, 0.2)
    return joined([top, *_legs(x - inset, y - inset, leg, height)])


def _torus(rng: Generator) -> PointCloud:
    angle, tube = np.arange(9) % 8 * np.pi / 4, rng.uniform(0.15, 0.45)
    return revolved(1 + tube * np.cos(angle), tube * np.sin(angle))


SHAPES: dict[str, Callable[[Generator], PointCloud]] = {
    "box": _box,
    "cone": _cone,
    "cylinder": _cylinder,
    "sphere": _sphere,
    "table": _table,
    "torus": _torus,
}


def random_shape(kind: str, rng: Generator) -> PointCloud:
    """A mesh, stretched, leaning a little, and turned any way about z."""
    mesh = SHAPES[kind](rng)
    stretch = np.diag(rng.uniform(0.9, 1.1, 3))
    stretch[2, :2] = rng.normal(0, 0.04, 2)
    turn = rng.uniform(0, 2 * np.pi)
    cos, sin = np.cos(turn), np.sin(turn)
    points = mesh.points @ stretch @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]
    return PointCloud(points.astype(np.float32), faces=mesh.faces)


def random_chair(count: int, rng: Generator) -> PointCloud:
    """Points on a chair that faces +x. The feature "label" is each one's place in CHAIR_PARTS."""
    x, y, floor = rng.uniform([0.18, 0.18, 0.25], [0.27, 0.3, 0.5])  # Of the seat.
    cushion, thickness, leg = rng.uniform([0.04, 0.03, 0.015], [0.1, 0.07, 0.03])
    seat = floor + cushion
    parts = {
        "back": [box([-x, -y, seat], [thickness - x, y, seat + rng.uniform(0.3, 0.6)])],
        "seat": [box([-x, -y, floor], [x, y, seat])],
        "leg": _legs(x - leg, y - leg, leg, floor),
    }
    if rng.random() < 0.5:
        elbow = seat + rng.uniform(0.12, 0.22)
        parts["arm"] = [
            box([front, side - 0.02, low], [x, side + 0.02, high])
            for side in (0.02 - y, y - 0.02)
            for front, low, high in [(thickness - x, elbow, elbow + 0.03), (x - 0.04, seat, elbow)]
        ]

    boxes = [(CHAIR_PARTS.index(name), piece) for name in parts for piece in parts[name]]
    mesh = joined([piece for _, piece in boxes])
    seed = int(rng.integers(2**63))
    points, normals, faces = sample_mesh_with_faces(mesh.points, mesh.faces, count, seed=seed)
    part_of_face = np.repeat([part for part, _ in boxes], 12).astype(np.int32)
    return PointCloud(points, normals, {"label": part_of_face[faces]})


def _legs(x: float, y: float, half: float, height: float) -> list[PointCloud]:
    return [
        box([i * x - half, j * y - half, 0], [i * x + half, j * y + half, height])
        for i, j in _SIGNS
    ]
