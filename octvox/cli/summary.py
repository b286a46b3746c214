"""What the commands print."""

import json
from typing import Any

from octvox import Octree, VoxelGrid


def print_summary(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary, allow_nan=False))
        return
    width = max(map(len, summary))
    for key, value in summary.items():
        if value not in (None, {}, []):
            print(printable(f"{key.replace('_', ' '):{width}}  {_as_text(value)}"))


def describe_grid(grid: VoxelGrid) -> dict[str, Any]:
    return {
        "voxels": len(grid),
        "dropped": grid.dropped,
        "shape": list(grid.shape),
        "origin": grid.origin.tolist(),
        "voxel_size": grid.voxel_size.tolist(),
    }


def describe_tree(tree: Octree) -> dict[str, Any]:
    nodes = [count for depth in range(tree.depth + 1) if (count := len(tree.level(depth)))]
    return {
        "voxels": len(tree),
        "dropped": tree.dropped,
        "depth": max(len(nodes) - 1, 0),
        "nodes_by_level": nodes,
        "origin": tree.origin.tolist(),
        "size": tree.size.tolist(),
    }


def printable(text: str) -> str:
    """Names come from files, and must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, list):
        return "  ".join(map(_as_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{name} ({detail})" for name, detail in value.items())
    return str(value)
