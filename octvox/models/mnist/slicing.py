"""Reading a cube along its own axes of inertia."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.ndimage import map_coordinates
from numpy.typing import NDArray

from octvox.datasets.mnist.clouds import SIDE

SLICES = 5
# How far the slices go from the centre, in deviations of the mass: through them, and across.
_DEPTH, _REACH = 1.3, 2.1
_CELLS = np.indices((SIDE,) * 3).reshape(3, -1).astype(np.float32)
_IDENTITY = np.eye(3, dtype=np.float32)

# The deviations of a distortion, as shares of the reach. Rows and columns go through, right, up.
_TURN = 0.15 * np.array([[0, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
_STRETCH = np.array([[0.05, 0.015, 0.015], [0.05, 0.06, 0.06], [0.05, 0.06, 0.06]], np.float32)
_SHIFT, _WARP = 0.03, 0.04


class Frame(NamedTuple):
    """Where the slices lie, in cells. Each field may have a leading axis of cubes."""

    centre: Any  # (3,)
    axes: Any  # (3, 3): from the centre to the last slice, to a slice's right edge, and to its top.


def frames_of(cube: NDArray[np.float32]) -> tuple[Frame, Frame | None]:
    """Along its axes of inertia, thinnest first; and along x, y and z if it stands upright.

    It does if x is one of those axes, as it is for any digit that was not turned.
    """
    mass = cube.ravel() / cube.sum()
    centre = _CELLS @ mass
    offsets = _CELLS - centre[:, None]
    spread = (offsets * mass) @ offsets.T + _IDENTITY / 12  # A cell has a spread of its own.
    variances, directions = np.linalg.eigh(spread)

    def along(axes: NDArray[Any], depth_variance: float) -> Frame:
        reach = np.sqrt([depth_variance, variances[2], variances[2]]) * [_DEPTH, _REACH, _REACH]
        return Frame(centre, (reach[:, None] * axes).astype(np.float32))

    is_upright = np.abs(directions[0]).max() > 0.9999
    return along(directions.T, variances[0]), along(_IDENTITY, spread[0, 0]) if is_upright else None


def slices(cubes: Array, frame: Frame, size: int, jitter: float, key: Array | None) -> Array:
    """(B, size, size, SLICES), by right and up. With a key, each is distorted at random."""
    line, depths = np.linspace(-1, 1, size), np.linspace(-1, 1, SLICES)
    right, up, through = np.meshgrid(line, line, depths, indexing="ij")
    places = jnp.asarray(np.stack([through, right, up], axis=-1), jnp.float32)

    def read(cube: Array, frame: Frame, noise: Array | None) -> Array:
        moved = places if noise is None else places + jitter * _distortion(places, noise)
        cells = jnp.moveaxis(frame.centre + _times(moved, frame.axes), -1, 0)
        return jnp.asarray(map_coordinates(cube.astype(jnp.float32), list(cells), order=1))

    noise = None if key is None else jax.random.normal(key, (len(cubes), 61))
    return jax.vmap(read)(cubes, frame, noise)


def _distortion(places: Array, noise: Array) -> Array:
    """Moves for (size, size, SLICES, 3) places: a turn, a stretch and shear, a shift and a warp."""
    turn, stretch, shift, knots = jnp.split(noise, [1, 10, 13])
    linear = turn * _TURN + stretch.reshape(3, 3) * _STRETCH
    warp = jax.image.resize(knots.reshape(4, 4, 1, 3), (*places.shape[:2], 1, 3), "cubic")
    return jnp.asarray(_times(places, linear) + _SHIFT * shift + _WARP * warp)


def _times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in full precision: a GPU rounds the factors of a matrix product."""
    return jnp.sum(rows[..., None] * matrix, -2)
