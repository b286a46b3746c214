"""Octrees beside the peers."""

import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.peers import octrees as peers
from benchmarks.timing import in_turns, ours

BUILDERS = {"ocnn": peers.ocnn, "Open3D": peers.open3d}


@pytest.mark.parametrize("contender", [*OURS, *BUILDERS])
@in_turns
@pytest.mark.parametrize("name", clouds.RADII)
def test_octree(measure, turn, name, contender):
    points, normals = clouds.load(name)
    case = "octree of depth 10 with normals", name, len(points), contender
    expected = len(octvox.voxelize(points, 1024))
    if contender in OURS:
        call = ours(contender, octvox.build_octree, points, depth=10, normals=normals)
        assert len(measure(*case, call)) == expected
    else:
        count = measure(*case, lambda: BUILDERS[contender](points, normals, 10))
        # Open3D starts its cube elsewhere. Walking its tree takes long, so that is done once.
        assert turn > 0 or count() == pytest.approx(expected, rel=0.15)
