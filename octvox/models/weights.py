"""A network's floating-point arrays by name, apart from the network."""

from collections.abc import Mapping
from typing import Any

import equinox as eqx
import jax

from octvox.models.model import Network


def weights_of(network: Network) -> dict[str, Any]:
    """Named as in "blocks/0/conv/weight"."""
    leaves = jax.tree_util.tree_leaves_with_path(network)
    return {_name(path): leaf for path, leaf in leaves if eqx.is_inexact_array(leaf)}


def with_weights(network: Network, weights: Mapping[str, Any]) -> Network:
    changed: Network = jax.tree_util.tree_map_with_path(
        lambda path, leaf: weights.get(_name(path), leaf), network
    )
    return changed


def check_alike(found: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse arrays whose names, shapes or types are not those wanted."""
    for name in sorted({*found, *wanted}):
        has, needs = (
            f"{arrays[name].dtype} {arrays[name].shape}" if name in arrays else "absent"
            for arrays in (found, wanted)
        )
        if has != needs:
            raise ValueError(f"its array {name!r} is {has}, and should be {needs}")


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")
