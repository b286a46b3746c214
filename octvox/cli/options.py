"""The arguments that several commands share, and what they stand for."""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.backends.kernels import REDUCTIONS
from octvox.io import PointCloud
from octvox.voxels import voxelize

# Integers that measure something, and labels that some programs store as floats.
_MEASURES = {
    "rgb",
    "red",
    "green",
    "blue",
    "alpha",
    "intensity",
    "nir",
    "scanangle",
    "scananglerank",
}
_LABELS = {"classification", "class", "label", "ring", "returnnumber", "numberofreturns"}


def add_files(parser: argparse.ArgumentParser, written: str) -> None:
    parser.add_argument("file", help="a .npy, .bin, .ply, .las, .laz, .off, .obj or .stl file")
    parser.add_argument("--backend", choices=["native", "numba", "cuda"])
    parser.add_argument("-o", "--output", metavar="FILE.npz", help=f"write {written}")


def add_cell_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--points", action="store_true", help="take a mesh's vertices as a cloud, without its faces"
    )
    add("--bounds", type=float, nargs="+", metavar="V", help="LO HI, or X0 Y0 Z0 X1 Y1 Z1")
    add(
        "--reduce",
        type=_named_reduction,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=HOW",
        help=f"how to reduce an attribute: {', '.join(REDUCTIONS)}",
    )


def bounds_of(options: argparse.Namespace) -> Any:
    if options.bounds is not None and len(options.bounds) not in (2, 6):
        raise ValueError("--bounds takes LO HI, or X0 Y0 Z0 X1 Y1 Z1")
    return options.bounds and np.reshape(options.bounds, (2, -1)).squeeze().tolist()


def contents_of(cloud: PointCloud, options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that ask for each cell's values. The summary alone needs none."""
    reductions = {name: _fitting_reduction(name, values) for name, values in cloud.features.items()}
    for name, reduction in options.reduce:
        if name not in reductions:
            raise ValueError(f"--reduce names {name!r}, but the attributes are {list(reductions)}")
        reductions[name] = reduction
    if options.output is None:
        return {}
    if not is_mesh(cloud, options):
        return {"normals": cloud.normals, "features": cloud.features, "reduce": reductions}
    named = cloud.features.items()
    features = {name: _of_faces(values[cloud.faces], reductions[name]) for name, values in named}
    return {"features": features, "reduce": reductions}


def is_mesh(cloud: PointCloud, options: argparse.Namespace) -> bool:
    return cloud.faces is not None and len(cloud.faces) > 0 and not options.points


def describe_file(cloud: PointCloud, options: argparse.Namespace) -> dict[str, Any]:
    summary = {"file": options.file, "points": len(cloud)}
    if cloud.faces is not None and is_mesh(cloud, options):
        summary["faces"] = len(cloud.faces)
    return summary


def _of_faces(at_corners: NDArray[Any], reduction: str) -> Any:
    """Each face's value, from those of its three vertices, by the rules for a voxel's points."""
    faces = np.zeros((3 * len(at_corners), 3))
    faces[:, 0] = np.arange(len(faces)) // 3
    values = {"corners": at_corners.reshape(len(faces), *at_corners.shape[2:])}
    return voxelize(faces, voxel_size=1, features=values, reduce=reduction).features["corners"]


def _named_reduction(text: str) -> tuple[str, str]:
    name, _, reduction = text.rpartition("=")
    if not name or reduction not in REDUCTIONS:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME={'|'.join(REDUCTIONS)}")
    return name, reduction


def _fitting_reduction(name: str, values: NDArray[Any]) -> str:
    # CloudCompare prefixes what it writes to PLY.
    plain = name.lower().removeprefix("scalar_").replace("_", "")
    is_measure = plain in _MEASURES or (values.dtype.kind == "f" and plain not in _LABELS)
    return "mean" if is_measure else "mode"
