"""Points on a mesh's surface."""

import os
from typing import Any

from octvox.backends import choose_backend
from octvox.backends.arrays import home_of
from octvox.backends.kernels import Array
from octvox.checks import as_count, check_fits
from octvox.meshes.checks import as_mesh


def sample_mesh(
    vertices: Any, faces: Any, count: int, *, seed: int | None = 0, backend: str | None = None
) -> tuple[Array, Array]:
    """Draw points at random from a mesh's surface, evenly by area.

    Args:
        vertices: (V, 3) coordinates. A face with a corner that is not finite is never drawn.
        faces: (F, 3) rows of the vertices.
        count: How many points. The first k of them are those that a count of k gives.
        seed: The same seed gives the same points on every back end. None takes a fresh one.
        backend: "native", "numba" or "cuda". By default it follows the input.

    Returns:
        (count, 3) points, and the unit normals of their faces by the right-hand rule.
    """
    return sample_mesh_with_faces(vertices, faces, count, seed=seed, backend=backend)[:2]


def sample_mesh_with_faces(
    vertices: Any, faces: Any, count: int, *, seed: int | None = 0, backend: str | None = None
) -> tuple[Array, Array, Array]:
    """As `sample_mesh`, and also each point's face as int32, for looking up labels or colours."""
    count = as_count(count, "count")
    seed = int.from_bytes(os.urandom(8), "big") if seed is None else seed
    seed = as_count(seed, "seed", 0, 2**64 - 1)
    home = home_of(vertices)
    kernels = choose_backend(backend, home.gpu is not None)
    with home.device():
        mesh = as_mesh(vertices, faces, kernels)
        size = count * (6 * mesh.vertices.dtype.itemsize + 4)
        check_fits(size, mesh.vertices, f"a sample of {count:,} points")
        if (samples := kernels.sample_mesh(mesh, count, seed)) is None:
            raise ValueError(f"the {len(mesh.faces):,} faces of the mesh have no area to sample")
        points, normals, drawn = map(home.give, samples)
        return points, normals, drawn
