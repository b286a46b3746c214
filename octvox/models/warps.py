"""Mirroring, stretching and shifting dense grids: drawn on the host, done on the device."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from octvox.checks import as_count
from octvox.models.model import Mirror, NeuralModel


class Warps(NamedTuple):
    """(B, 3) each. A cell at `p` from the grid's centre goes to `p * scales + shifts`."""

    scales: NDArray[np.float32]
    shifts: NDArray[np.float32]


@dataclass(frozen=True, kw_only=True)
class WarpedModel(NeuralModel):
    """A network on dense grids, which training warps.

    Attributes:
        mirror: The axes that are reversed, each half of the time.
        shift: The most cells that a grid moves along each axis.
        stretch: Each axis is scaled by up to this share, either way.
    """

    mirror: Mirror = "xy"
    shift: int = 2
    stretch: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.shift, "shift", most=8)
        if not 0 <= self.stretch <= 0.5:
            raise ValueError(f"stretch must be from 0 to 0.5, not {self.stretch}")

    def warps(self, count: int, rng: np.random.Generator | None, view: int) -> Warps:
        """View 0 changes nothing. Each later one is a fixed draw, the same for every item."""
        scales, shifts = np.ones((count, 3), np.float32), np.zeros((count, 3), np.float32)
        if rng is not None or view:
            rng, shape = (np.random.default_rng(view), (3,)) if rng is None else (rng, (count, 3))
            mirrored = (rng.random(shape) < 0.5) & [axis in self.mirror for axis in "xyz"]
            scales *= np.where(mirrored, -1, 1) * (1 + self.stretch * rng.uniform(-1, 1, shape))
            shifts += rng.integers(-self.shift, self.shift + 1, shape)
        return Warps(scales, shifts)


def warp(grids: Array, warps: Warps) -> Array:
    """(B, n, n, n, C), interpolated linearly, with zeros beyond the edge."""
    places = jnp.arange(grids.shape[1]) - (grids.shape[1] - 1) / 2
    sources = (places - warps.shifts[..., None]) / warps.scales[..., None]  # (B, 3, n)
    shares = jnp.maximum(1 - jnp.abs(sources[..., None] - places), 0)  # (B, 3, to, from)
    for axis, rule in enumerate(["bix,bxyzc->biyzc", "bjy,bxyzc->bxjzc", "bkz,bxyzc->bxykc"]):
        grids = jnp.einsum(rule, shares[:, axis], grids)
    return grids
