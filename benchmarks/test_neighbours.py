"""Neighbours and normals beside the peers. Every call builds its own tree."""

import numpy as np
import pytest

import octvox
from benchmarks import OURS, clouds
from benchmarks.peers import neighbours as peers
from benchmarks.peers.checks import assert_same_neighbours
from benchmarks.timing import in_turns, ours

SEARCHERS = {
    "flannrust": peers.flannrust,
    "pykdtree": peers.pykdtree,
    "napf": peers.napf,
    "oxvox": peers.oxvox,
    "Open3D": peers.open3d,
}
ESTIMATORS = {"small_gicp": peers.small_gicp_normals, "Open3D": peers.open3d_normals}


def time_search(measure, job, name, contender, are_own, **options):
    points = clouds.load(name).points
    queries = points if are_own else clouds.nearby(points, clouds.RADII[name] / 5)
    case = job, name, len(points), contender
    search = octvox.ball_query if "radius" in options else octvox.knn
    some = slice(None, None, 97)
    expected = search(points, queries[some], **options)[1]
    if contender not in OURS:
        found = measure(*case, lambda: SEARCHERS[contender](points, queries, **options))[1][some]
        if contender == "napf" and "radius" in options:
            # It misplaces the rows that follow a ball with fewer than k points.
            found, expected = found[:1], expected[:1]
        assert_same_neighbours(np.asarray(found), expected)
    elif are_own:
        call = ours(contender, lambda own, **rest: search(own, own, **rest), points, **options)
        assert measure(*case, call)[1][some].tolist() == expected.tolist()
    else:
        call = ours(contender, search, points, queries=queries, **options)
        assert measure(*case, call)[1][some].tolist() == expected.tolist()


@pytest.mark.parametrize("contender", [*OURS, *SEARCHERS])
@in_turns
@pytest.mark.parametrize("name", clouds.RADII)
def test_own_neighbours(measure, turn, name, contender):
    time_search(measure, "16 neighbours of every point", name, contender, True, k=16)


@pytest.mark.parametrize("contender", [*OURS, *SEARCHERS])
@in_turns
@pytest.mark.parametrize("name", clouds.RADII)
def test_other_queries(measure, turn, name, contender):
    time_search(measure, "16 neighbours of other queries", name, contender, False, k=16)


@pytest.mark.parametrize("contender", [*OURS, *SEARCHERS])
@in_turns
@pytest.mark.parametrize("name", clouds.RADII)
def test_balls(measure, turn, name, contender):
    radius = clouds.RADII[name]
    time_search(measure, "nearest 32 in a ball", name, contender, True, k=32, radius=radius)


@pytest.mark.parametrize("contender", [*OURS, *ESTIMATORS])
@in_turns
@pytest.mark.parametrize("name", clouds.RADII)
def test_normals(measure, turn, name, contender):
    points = clouds.load(name).points
    case = "normals from 16 neighbours", name, len(points), contender
    if contender in OURS:
        found = measure(*case, ours(contender, octvox.estimate_normals, points, k=16))
    else:
        found = measure(*case, lambda: ESTIMATORS[contender](points, 16))
    cosines = (np.array(found[::97].tolist()) * octvox.estimate_normals(points)[::97]).sum(axis=1)
    assert (np.abs(cosines) > 0.999).mean() > 0.9
