"""Picture a cloud, mesh, grid or tree, as a page to turn it in, a PNG or a GIF."""

import argparse
from pathlib import Path
from typing import Any

import octvox
from octvox.cli.options import add_key, add_size_options, size_of
from octvox.cli.summary import print_summary
from octvox.viz.camera import AZIMUTH, ELEVATION
from octvox.viz.order import FLAT, IN_3D, Order, kind_of
from octvox.viz.subject import Subject


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="a cloud or a mesh, or a stored grid or tree")
    add(
        "-o",
        "--output",
        metavar="OUT",
        help="a .html, .png or .gif; default: the file's name, here",
    )
    add_key(parser)
    add_size_options(parser, required=False)
    add("-d", "--depth", type=int, metavar="D", help="show an octree of this depth")
    add("-l", "--leaf-size", type=int, metavar="N", help="show an octree split down to N points")
    add("--show", choices=IN_3D + FLAT, nargs="+", help="default: a cloud beside its voxels")
    add("--color", metavar="NAME", help="height, normals, counts, depth or an attribute")
    add("--axis", choices=list("xyz"), help="of slices; default: z, or each in turn for a GIF")
    add("--up", choices=list("xyz"), default="z", help="default: %(default)s")
    add("--azimuth", type=float, default=AZIMUTH, metavar="DEGREES", help="default: %(default)g")
    add(
        "--elevation", type=float, default=ELEVATION, metavar="DEGREES", help="default: %(default)g"
    )


def run(options: argparse.Namespace) -> None:
    file, output = Path(options.file), options.output
    if output is None:
        output = file.stem + (".png" if set(options.show or ()) & set(FLAT) else ".html")
    kind_of(output, options.show)
    data = octvox.read(options.file, key=options.key)
    subject = Subject(data, **size_of(options), depth=options.depth, leaf_size=options.leaf_size)
    look = {
        name: getattr(options, name) for name in ("color", "axis", "up", "azimuth", "elevation")
    }
    Order([subject], options.show, title=file.name, **look).write(output)
    summary = {"file": options.file, **_tallies(subject), "output": output}
    print_summary(summary, options.json)


def _tallies(subject: Subject) -> dict[str, Any]:
    """Voxels are the occupied cells of the grid that was drawn, or else the leaves of the tree."""
    data = subject.data
    if isinstance(data, octvox.PointCloud):
        tallies = {"points": len(data)} | ({} if data.faces is None else {"faces": len(data.faces)})
    else:
        cells = data.leaves if isinstance(data, octvox.Octree) else data
        tallies = {"points": int(cells.counts.sum())}
    grid, tree = subject.made("grid"), subject.made("tree")
    leaves = None if tree is None else len(tree)
    voxels = leaves if grid is None else int((grid.counts > 0).sum())
    return tallies | {"voxels": voxels, "leaves": leaves}
