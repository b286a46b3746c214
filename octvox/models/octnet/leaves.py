"""The leaves at one resolution, with their neighbours, which are derived on the device."""

import math
from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from octvox.models.octnet import stencils
from octvox.models.octnet.grid import Tier, row_count


class Leaves(eqx.Module):
    """Shallow octrees, pooled none or more times. With no tiers left, they are a dense grid.

    Attributes:
        shape: (B, n, n, n) of the top tier.
        tiers: From the largest leaves down.
        around: For each tier, (L, 27) references to what lies around each leaf: the row of a leaf
            as large or larger, a split cell's block counted on from the tier's end, or -1.
        halos: For each tier, (S, 64) rows of the features around each block, if it were the last.
    """

    shape: tuple[int, ...] = eqx.field(static=True)
    tiers: tuple[Tier, ...] = ()
    around: tuple[Array, ...] = ()
    halos: tuple[Array, ...] = ()

    @staticmethod
    def of(tiers: Sequence[Tier]) -> Leaves:
        shape = tiers[0].places.shape
        tiers = [Tier(*(jnp.ravel(array) for array in tier)) for tier in tiers]
        references = look_up(tiers[0].places, dense_neighbours(shape))
        end, around, halos = 0, [], []
        for tier, below in zip(tiers, [*tiers[1:], None], strict=True):
            end += len(tier.whole)
            around.append(look_up(references, tier.whole))
            halo = look_up(references, tier.split)[:, stencils.HALO_DIRECTIONS]
            children = 8 * (halo - end) + stencils.HALO_OCTANTS
            halos.append(jnp.where(halo < end, halo, end + children))
            if below is not None:
                halo = jnp.where(halo < end, halo, end + below.places[children])
                references = halo[:, stencils.AROUND_OCTANT].reshape(-1, 27)
        return Leaves(shape, tuple(tiers), tuple(around), tuple(halos))

    def pooled(self) -> Leaves:
        """Those at half the resolution. Every leaf halves, and each block of units becomes one."""
        if not self.tiers:
            return Leaves((self.shape[0], *(side // 2 for side in self.shape[1:])))
        return Leaves(self.shape, self.tiers[:-1], self.around[:-1], self.halos[:-1])

    @property
    def ends(self) -> list[int]:
        """The row after the last of each tier's leaves."""
        return [int(end) for end in np.cumsum([len(tier.whole) for tier in self.tiers])]

    @property
    def sides(self) -> list[int]:
        """Of each tier's leaves, in units."""
        return [2**height for height in range(len(self.tiers), 0, -1)]

    def volumes(self) -> Array:
        """(N,) the units in each leaf, or 0 for padding."""
        if not self.tiers:
            return jnp.ones(math.prod(self.shape), int)
        larger = [(t.whole >= 0) * side**3 for t, side in zip(self.tiers, self.sides, strict=True)]
        return jnp.concatenate([*larger, jnp.repeat(self.tiers[-1].split >= 0, 8)])

    def __len__(self) -> int:
        """The rows of their features, padding included."""
        return row_count(self.tiers) if self.tiers else math.prod(self.shape)


def dense_neighbours(shape: tuple[int, ...]) -> Array:
    """(B * n ** 3, 27) in a batch of dense grids, with -1 outside."""
    one = jnp.asarray(stencils.grid_neighbours(shape[1]))
    firsts = len(one) * jnp.arange(shape[0])[:, None, None]
    return jnp.where(one < 0, -1, one + firsts).reshape(-1, 27)


def look_up(table: Array, rows: Array) -> Array:
    """`table[rows]`, where -1 gives -1."""
    is_none = (rows < 0).reshape(rows.shape + (1,) * (table.ndim - 1))
    return jnp.where(is_none, -1, table[rows])
