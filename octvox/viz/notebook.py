"""A table and a small picture for Jupyter, with no extra needed."""

import base64
import html
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from octvox.io import PointCloud
from octvox.octrees import Octree
from octvox.viz.scene import Scene
from octvox.viz.subject import Subject
from octvox.viz.words import legible, product
from octvox.voxels import VoxelGrid

_MOST_DRAWN = 40_000
_MOST_MERGED = 5_000_000
_MOST_NAMES = 24
_SIDE = 280


def notebook_html(thing: object) -> str:
    """Never raises: whatever is wrong with the thing, looking at it is how one finds out."""
    rows, picture = {}, ""
    try:
        rows = _facts(thing)
        if isinstance(thing, VoxelGrid) and len(thing) > _MOST_MERGED:
            raise ValueError("merging so many voxels takes a while; use octvox.viz.plot")
        subject = Subject(thing)
        scene = Scene([subject.layer(subject.usual_views()[0], _MOST_DRAWN)])
        if len(scene.layers[0].centers):
            [image], [scale] = scene.images(_SIDE)
            data = base64.b64encode(_png(image)).decode()
            picture = f'<img alt="{scene.layers[0].caption}" src="data:image/png;base64,{data}">'
            rows["picture"] = " ".join([f"Coloured by {scale and scale.name}.", *scene.notes])
    except Exception as error:
        rows["no picture"] = legible(error)
    table = "".join(
        # MathJax would take what lies between two `$` for a formula, but leaves code alone.
        f'<tr><th style="text-align:left">{name}</th><td style="text-align:left">'
        f'<code style="font:inherit;background:none">{html.escape(value)}</code></td></tr>'
        for name, value in rows.items()
        if value
    )
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:center">'
        f'{picture}<table style="max-width:36em;width:auto"><tr><th colspan="2" '
        f'style="text-align:left">{html.escape(type(thing).__name__)}</th></tr>{table}</table></div>'
    )


def _facts(thing: object) -> dict[str, str]:
    if isinstance(thing, PointCloud):
        faces = "" if thing.faces is None else f"{len(thing.faces):,}"
        return {"points": f"{len(thing):,}", "faces": faces, "with": _contents(thing)}
    if isinstance(thing, VoxelGrid):
        facts = {"voxels": f"{len(thing):,}", "shape": product(thing.shape, ",")}
        facts |= {"voxel size": product(thing.voxel_size, ".6g"), "with": _contents(thing)}
    elif isinstance(thing, Octree):
        facts = {"leaves": f"{len(thing):,}", "depth limit": str(thing.depth)}
        facts |= {"size": product(thing.size, ".6g"), "with": _contents(thing.level(0))}
    else:
        return {}
    origin = ", ".join(f"{value:.10g}" for value in thing.origin)
    return facts | {"origin": origin, "dropped": f"{thing.dropped:,}" if thing.dropped else ""}


def _contents(holder: object) -> str:
    parts = ("centroids", "inverse", "normals")
    names = [name for name in parts if getattr(holder, name, None) is not None]
    names += map(legible, getattr(holder, "features", ()))
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _png(image: NDArray[np.uint8]) -> bytes:
    height, width, _ = image.shape
    rows = np.pad(image.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with 0, for no filter.
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
