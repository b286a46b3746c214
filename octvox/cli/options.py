"""The arguments that several commands share, and what they stand for."""

import argparse
from typing import Any

import numpy as np

from octvox.backends.kernels import REDUCTIONS
from octvox.io import PointCloud, read, to_cloud
from octvox.meshes.features import face_features
from octvox.voxels.attributes import attributes_to_reduce, check_attributes


def add_files(parser: argparse.ArgumentParser, written: str, many: bool = False) -> None:
    if many:
        parser.add_argument("files", nargs="+", metavar="file", help="clouds, or one mesh")
    else:
        parser.add_argument("file", help="a cloud or a mesh")
    add_key(parser)
    parser.add_argument("--backend", choices=["native", "numba", "cuda"])
    parser.add_argument("-o", "--output", metavar="OUT", help=f"write {written}")


def add_key(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", help="which cloud of an HDF5 or .npz file that has many")


def add_size_options(parser: argparse.ArgumentParser, required: bool) -> None:
    size = parser.add_mutually_exclusive_group(required=required).add_argument
    size("-r", "--resolution", type=int, nargs="+", metavar="N", help="cells an axis: one or three")
    size("-s", "--voxel-size", type=float, nargs="+", metavar="S", help="cell sides: one or three")


def add_cell_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--points", action="store_true", help="take a mesh's vertices as a cloud, without its faces"
    )
    add("--as-points", action="store_true", help="write a point for each cell, and not a cube")
    add("--attributes", nargs="*", metavar="NAME", help="keep only these; default: all")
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


def size_of(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in ("resolution", "voxel_size")}
    return {name: v[0] if v is not None and len(v) == 1 else v for name, v in given.items()}


def read_cloud(file: str, options: argparse.Namespace) -> PointCloud:
    return points_of(read(file, key=options.key))


def points_of(data: Any) -> PointCloud:
    """A grid or a tree gives a point for each of its cells."""
    return data if isinstance(data, PointCloud) else to_cloud(data)


def contents_of(cloud: PointCloud, options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that ask for each cell's values. The summary alone needs none."""
    chosen = cloud.features if options.attributes is None else options.attributes
    check_attributes([*chosen, *dict(options.reduce)], cloud.features)
    if options.output is None:
        return {}
    attributes = {name: values for name, values in cloud.features.items() if name in chosen}
    features, reductions = attributes_to_reduce(attributes, dict(options.reduce))
    if not is_mesh(cloud, options):
        return {"normals": cloud.normals, "features": features, "reduce": reductions}
    return {"features": face_features(features, reductions, cloud.faces), "reduce": reductions}


def is_mesh(cloud: PointCloud, options: argparse.Namespace) -> bool:
    return cloud.faces is not None and len(cloud.faces) > 0 and not options.points


def describe_file(file: str, cloud: PointCloud, options: argparse.Namespace) -> dict[str, Any]:
    summary = {"file": file, "points": len(cloud)}
    if cloud.faces is not None and is_mesh(cloud, options):
        summary["faces"] = len(cloud.faces)
    return summary


def _named_reduction(text: str) -> tuple[str, str]:
    name, _, reduction = text.rpartition("=")
    if not name or reduction not in REDUCTIONS:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME={'|'.join(REDUCTIONS)}")
    return name, reduction
