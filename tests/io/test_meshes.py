"""What holds for OFF, OBJ and STL alike."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from tests.io.as_saved import AS_SAVED
from tests.io.test_stl import binary
from tests.support import data_file

CORNERS = np.array([[0.1, 0, 0], [5_400_000.01, -1.25, 0], [1, 1, 2e-3], [0, 1, 0]])
ROWS = (b"0.1 0 0", b"5400000.01 -1.250 0", b"1 +1 2e-3", b"0 1. .0")
FACET = b"facet normal 0 0 1\nouter loop\nvertex %s\nvertex %s\nvertex %s\nendloop\nendfacet\n"
QUADS = {
    "a.off": b"OFF\n# yet\n4 1 4\n%s\n%s\n%s\n%s\n4 0 1 2 3 0.5 0.5 1\n" % ROWS,
    "a.obj": b"v %s\nv %s # yet\nv %s\nv %s\ng yet\nf 1/1 2/1 \\\n-2/1 4/1\n" % ROWS,
    "a.stl": b"solid yet\n" + FACET % ROWS[:3] + FACET % (ROWS[0], *ROWS[2:]) + b"endsolid yet\n",
}
CHANGES = AS_SAVED | {
    "upper case": bytes.upper,
    "lower case": bytes.lower,
    "no-break spaces": lambda text: text.replace(b" ", "\N{NO-BREAK SPACE}".encode()),
}


@pytest.mark.parametrize("name", QUADS)
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_text_as_people_save_it(read, name, change):
    cloud = read(name, change(QUADS[name]))
    assert cloud.faces.dtype == np.int32
    assert_array_equal(cloud.points[cloud.faces], CORNERS[[[0, 1, 2], [0, 2, 3]]], strict=True)


@pytest.mark.parametrize(
    ("name", "data"), [*QUADS.items(), ("a.stl", binary())], ids=[*QUADS, "binary"]
)
@pytest.mark.filterwarnings("ignore:.*only some vertices")
def test_random_damage_gives_a_cloud_or_a_value_error_in_little_memory(refusals, name, data):
    tracemalloc.start()
    try:
        assert refusals(name, data, 400) > 50
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "points", "triangles"),
    [
        ("derived/chair_0047_glued_header.off", 114, 74),
        ("trimesh/ballA.off", 1900, 3796),
        ("trimesh/comments.off", 8, 12),
        ("trimesh/fuze.obj", 502, 1000),
        ("trimesh/negative_indices.obj", 8, 12),
        ("trimesh/polygonfaces.obj", 5, 3),
        ("trimesh/teapot.stl", 2682, 894),
    ],
)
def test_real_files(name, points, triangles):
    cloud = octvox.read(data_file(f"formats/{name}"))
    assert (len(cloud), len(cloud.faces)) == (points, triangles)
    assert np.isfinite(cloud.points).all()


@pytest.mark.parametrize("name", ["diamond.obj", "diamond_color.off", "diamond_ascii.stl"])
def test_one_real_mesh_in_each_format(name):
    cloud, off = (octvox.read(data_file(f"formats/pyntcloud/{n}")) for n in (name, "diamond.off"))
    assert_allclose(cloud.points[cloud.faces], off.points[off.faces])


@pytest.mark.parametrize("suffix", ["off", "obj", "ply"])
@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("axis", range(3))
def test_concave_polygons_are_covered_exactly(read, suffix, winding, axis):
    u_shape = [(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]
    dart, square = [(0, 0), (2, 1), (4, 0), (2, 3)], [(0, 0), (1, 0), (1, 1), (0, 1)]
    outlines = [np.roll(u_shape, turn, axis=0) for turn in range(8)] + [square, dart]
    rings = [np.insert(each, 0, level, axis=1)[::winding] for level, each in enumerate(outlines)]
    points = np.roll(np.concatenate(rings), axis, axis=1)
    polygons = np.split(np.arange(len(points)), np.cumsum(list(map(len, rings)))[:-1])

    def lines(rows):
        return "".join(" ".join(map(str, row)) + "\n" for row in rows)

    body = lines(points) + lines([len(each), *each] for each in polygons)
    columns = "".join(f"property float {name}\n" for name in "xyz")
    content = {
        "off": f"OFF\n{len(points)} 10 0\n{body}",
        "obj": lines(["v", *row] for row in points) + lines(["f", *each + 1] for each in polygons),
        "ply": f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{columns}element face 10\n"
        f"property list uchar int vertex_indices\nend_header\n{body}",
    }[suffix]
    cloud = read(f"a.{suffix}", content.encode())
    p, q, r = cloud.points[cloud.faces].transpose(1, 0, 2)
    areas, levels = np.cross(q - p, r - p)[:, axis] * winding / 2, p[:, axis].astype(int)
    assert areas.min() >= 0
    assert np.bincount(levels, areas).tolist() == [5] * 8 + [1, 4]
    assert (np.diff(levels) >= 0).all()


def test_an_outline_that_crosses_itself_keeps_its_fan(read):
    cloud = read("a.obj", b"v 0 0 0\nv 4 2 0\nv 4 0 0\nv 0 1 0\nf 1 2 3 4\n")
    assert cloud.faces.tolist() == [[0, 1, 2], [0, 2, 3]]
