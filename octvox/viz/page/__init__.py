"""One HTML file that holds a scene and its viewer, and may fetch nothing."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.viz.colors import NO_VALUE, Scale, channels_of, painted, scale_for
from octvox.viz.layers import Layer
from octvox.viz.raster import NORMAL_LENGTH
from octvox.viz.scene import Scene
from octvox.viz.words import label, legible, number

_SCRIPTS = ("shaders.js", "camera.js", "renderer.js", "viewer.js")
_MOST_COLORINGS = 24
_LEAF = 128  # Added to a node's depth.


def page_html(scene: Scene, title: str | None) -> str:
    style, script = _source("viewer.css"), "\n".join(map(_source, _SCRIPTS))
    # One pass, so that nothing put in is taken for a placeholder.
    return Template(_source("viewer.html")).substitute(
        title=html.escape(legible(title or "octvox")),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # With no "<", nothing in it can end the element or open a comment.
        scene=json.dumps(_described(scene), allow_nan=False).replace("<", "\\u003c"),
    )


def _described(scene: Scene) -> dict[str, Any]:
    first = [scale.name for scale, _ in painted(scene.layers, scene.color, scene.up)]
    channels = [channels_of(layer, scene.up) for layer in scene.layers]
    varied = [name for each in channels for name, own in each.items() if (own != own[:1]).any()]
    chosen = [] if scene.color is None else [scene.color]
    names = list(dict.fromkeys([*chosen, *first, *varied]))[: max(_MOST_COLORINGS, len(first) + 1)]
    return {
        "view": _view(scene),
        "colorings": [_coloring(name, [each.get(name) for each in channels]) for name in names],
        "layers": [
            _layer(layer, scene) | {"coloring": names.index(name)}
            for layer, name in zip(scene.layers, first, strict=True)
        ],
    }


def _view(scene: Scene) -> dict[str, float]:
    """Zoomed so that all of it just fits a square panel."""
    camera, reach = scene.camera, 0.5
    for layer in map(Layer.finest, scene.layers):
        across = np.abs(camera.near_zero(layer.centers) @ camera.rotation[:2].T)
        across += layer.halves / camera.radius @ np.abs(camera.rotation[:2].T)
        reach = max(reach, across.max(initial=0))
    angles = {"azimuth": float(scene.azimuth), "elevation": float(scene.elevation)}
    return {"up": scene.up, "zoom": 0.88 / reach, **angles}


def _layer(layer: Layer, scene: Scene) -> dict[str, Any]:
    camera, finest, nodes = scene.camera, layer.finest(), None
    if layer.depth is not None and layer.is_leaf is not None:
        nodes = _packed(layer.depth + _LEAF * layer.is_leaf, "u1")
    lines, rows = None, finest.rows_with_normals()
    if finest.normals is not None and len(rows):
        reach = NORMAL_LENGTH + finest.halves[rows].max(axis=1, keepdims=True) / camera.radius
        starts, normals = camera.near_zero(finest.centers[rows]), finest.normals[rows]
        lines = _packed(np.hstack([starts, normals, starts + reach * normals, normals]), "<f4")
    has_lit_points = layer.normals is not None and not layer.side.any()
    return {
        "caption": layer.caption,
        "note": layer.note,
        "normalsNote": layer.normals_note,
        "centers": _packed(camera.near_zero(layer.centers), "<f4"),
        "half": (layer.side / 2 / camera.radius).tolist(),
        "pointRadius": layer.point_radius,
        "solidFrom": layer.solid_from,
        "nodes": nodes,
        "normals": _packed(np.asarray(layer.normals) * 127, "i1") if has_lit_points else None,
        "lines": lines,
        "showsNormals": layer.shows_normals,
    }


def _coloring(name: str, parts: list[NDArray[Any] | None]) -> dict[str, Any]:
    """A byte for each value, which the palette turns to a colour, or else the colours."""
    scale = scale_for(name, [part for part in parts if part is not None])
    encode = scale.colors if scale.palette is None else scale.codes
    return {
        "name": legible(name),
        "values": [None if part is None else _packed(encode(part), "u1") for part in parts],
        **_key(scale),
    }


def _key(scale: Scale) -> dict[str, Any]:
    if scale.palette is None:
        return {}
    palette = [*scale.palette.tolist(), NO_VALUE]
    if scale.labels is not None:
        return {"palette": palette, "labels": [label(value) for value in scale.labels]}
    below, above = ("≤ ", "≥ ") if scale.is_clipped else ("", " ")
    ends = [below + number(scale.low), above + number(scale.high) + " (log scale)" * scale.is_log]
    return {"palette": palette, "ends": ends}


def _packed(values: NDArray[Any], dtype: DTypeLike) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
