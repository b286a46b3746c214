"""PLY, with features as the scalar fields that CloudCompare loads."""

import re
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io.casting import cast_exactly
from octvox.io.cloud import PointCloud
from octvox.io.colours import CHANNELS, as_bytes, colour_of
from octvox.io.ply.names import describe
from octvox.io.writing.columns import (
    Column,
    check_numeric,
    named,
    split,
    unused_name,
    write_lines,
    write_records,
)

# Smallest first.
_TYPES = {
    "uint8": "uchar",
    "int8": "char",
    "uint16": "ushort",
    "int16": "short",
    "int32": "int",
    "uint32": "uint",
    "float32": "float",
    "float64": "double",
}
_LONGEST_PROPERTY = 100  # RPly, which many programs read with, stops at words of 256 bytes.

# CloudCompare takes a missing colour or normal from any name with these in it, such as "predicted".
_LIKE_A_COLOUR = re.compile("r(?=ed)|g(?=reen)|b(?=lue)", re.IGNORECASE)
_LIKE_A_NORMAL = re.compile("n(?=[xyz]|orm.*[xyz]$)", re.IGNORECASE)


def write_ply(file: BinaryIO, cloud: PointCloud, text: bool) -> None:
    properties, comments = _vertex_properties(cloud)
    header = ["ply", f"format {'ascii' if text else 'binary_little_endian'} 1.0"]
    header += comments
    header.append(f"element vertex {len(cloud)}")
    header += [f"property {_TYPES[each.dtype.name]} {name}" for name, each in properties.items()]
    if cloud.faces is not None:
        header += [f"element face {len(cloud.faces)}", "property list uchar int vertex_indices"]
    file.write("\n".join([*header, "end_header\n"]).encode())

    _write_element(file, list(properties.values()), text)
    if cloud.faces is not None:
        _write_element(file, [np.full(len(cloud.faces), 3, np.uint8), *cloud.faces.T], text)


def _write_element(file: BinaryIO, columns: list[Column], text: bool) -> None:
    if text:
        forms = ["%.9g" if column.dtype == np.float32 else "%s" for column in columns]
        write_lines(file, " ".join(forms) + "\n", columns)
    else:
        write_records(file, columns)


def _vertex_properties(cloud: PointCloud) -> tuple[dict[str, Column], list[str]]:
    """The columns, and the comments that say how features were made into them."""
    check_numeric(cloud.features, "PLY")
    properties = named("xyz", cloud.points) | named(("nx", "ny", "nz"), cloud.normals)
    features = dict(cloud.features)
    rgb = colour_of(features)
    if rgb is not None:
        # Viewers show only bytes rightly, so any other colour is stored a second time, as it is.
        properties |= named(CHANNELS, as_bytes(rgb))
        if rgb.dtype == np.uint8:
            del features["rgb"]
        if "alpha" in features and features["alpha"].ndim == 1 and features["alpha"].dtype == "u1":
            properties["alpha"] = features.pop("alpha")

    comments = []
    for name, values in features.items():
        for label, column in split(name, _storable(name, values)).items():
            if name != "rgb" or rgb is None:
                label = _scalar_field(label, rgb is not None, cloud.normals is not None)
            label = unused_name(label, properties)
            properties[label] = column
            comments.append(describe(label, name, values))
    return properties, comments


def _scalar_field(name: str, has_colour: bool, has_normals: bool) -> str:
    word = re.sub(r"\W", "_", name.removeprefix("scalar_"), flags=re.ASCII)[:_LONGEST_PROPERTY]
    if not has_colour:
        word = _LIKE_A_COLOUR.sub(r"\g<0>_", word)
    if not has_normals:
        word = _LIKE_A_NORMAL.sub(r"\g<0>_", word)
    return f"scalar_{word}"


def _storable(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """The same values in one of the types that every reader knows."""
    if values.dtype.name in _TYPES:
        return values
    if values.dtype == np.float16:
        return values.astype(np.float32)
    if values.dtype.kind != "f":
        least, most = int(values.min(initial=0)), int(values.max(initial=0))
        for limits in (np.iinfo(each) for each in _TYPES if "int" in each):
            if limits.min <= least and most <= limits.max:
                return values.astype(limits.dtype)
    if (doubles := cast_exactly(values, np.float64)) is None:
        raise ValueError(f"no type of PLY holds the {values.dtype} {name!r} exactly; write .npz")
    return doubles
