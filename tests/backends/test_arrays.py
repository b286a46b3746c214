"""Arrays come back in the caller's library and on the caller's device."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octvox
from octvox.backends.arrays import to_host, unwrap
from tests.meshes import shapes
from tests.support import gpu_library


@pytest.fixture(params=["torch", "jax", "checked-cupy", "cupy", "torch-cuda", "jax-cuda"])
def convert(request):
    if request.param == "torch":
        return pytest.importorskip("torch").from_numpy
    if request.param == "checked-cupy":
        return request.getfixturevalue("checked_cupy").asarray
    if request.param == "cupy":
        return gpu_library("cupy").asarray
    if request.param == "torch-cuda":
        return lambda array: gpu_library("torch").from_numpy(array).cuda()
    jax = pytest.importorskip("jax") if request.param == "jax" else gpu_library("jax")
    device = jax.devices("cpu" if request.param == "jax" else "cuda")[0]
    return lambda array: jax.device_put(array, device)


def results(wrap, points):
    given = wrap(points)[:, :3]
    features = {"intensity": wrap(points)[:, 3], "from_numpy": points[:, 3] > 0}
    extras = {"normals": given, "features": features, "reduce": {"from_numpy": "max"}}
    grid = octvox.voxelize(given, voxel_size=0.5, centroids=True, inverse=True, **extras)
    grid = pickle.loads(pickle.dumps(grid))
    tree = pickle.loads(pickle.dumps(octvox.build_octree(given, leaf_size=9, **extras)))
    stacked = wrap(points).reshape(4, -1, 4)[..., :3]
    level, leaves = octvox.build_octree_batch(stacked, 3).level(2), tree.leaves
    search = pickle.loads(pickle.dumps(octvox.SearchTree(given)))
    faces = wrap(shapes.torus(8, 5)[1].astype(np.int32))
    corners = wrap(shapes.torus(8, 5)[0].astype(np.float32))
    solid = octvox.voxelize_mesh(
        corners, faces, 12, solid=True, features={"f": corners[faces[:, 0]]}
    )
    traced = octvox.trace_rays(given, given[0], voxel_size=0.5, max_range=2)
    traced = pickle.loads(
        pickle.dumps(traced + octvox.trace_rays(given[:9], given[9:18], voxel_size=0.5))
    )
    hard = octvox.hard_voxelize(wrap(points), 1, (-2, 2))
    return [
        *(solid.coords, solid.counts, solid.normals, *solid.features.values()),
        *octvox.sample_mesh_with_faces(corners, faces, 50),
        octvox.voxelize_mesh(corners, faces[:1], (4096, 1, 1)).counts,
        octvox.build_octree(corners, 3, faces=faces).leaves.centroids,
        *(traced.coords, traced.dense("voxnet_binary"), octvox.build_octree(traced).leaves.coords),
        *(hard.voxels, hard.coords, hard.counts),
        octvox.hard_voxelize_batch(wrap(points).reshape(4, -1, 4), 1, (-2, 2)).coords,
        *(leaves.depth, leaves.coords, leaves.counts, leaves.normals, leaves.centers),
        *(leaves.features["intensity"], leaves.rows(3), tree.order, tree.inverse),
        *(tree.locate(given), tree.grid(2).dense(), level.cloud, level.centroids),
        *(
            level.starts,
            level.counts,
            level.parents,
            level.children,
            level.is_leaf,
            level.neighbours(),
        ),
        *octvox.farthest_point_sample_with_distances(given, 20, wrap(np.int32([4, 2]))),
        *(octvox.farthest_point_sample(stacked, 8), octvox.estimate_normals(stacked)),
        *(*search.knn(given[:30], 4), *search.ball_query_all(None, 0.3)),
        *(each[1] for each in octvox.ball_query([given, given[:9]], [given, given], 1, 3)),
        *(grid.coords + grid.offset, grid.counts, grid.centroids, grid.inverse, grid.centers),
        *(grid.normals, grid.coherence, *grid.features.values()),
        *(grid.dense(channel) for channel in ["occupancy", "counts", "density", "intensity"]),
        *(grid.structure(given), grid.locate(given), grid.representatives(given)),
        octvox.voxelize_batch(stacked, 8).dense(),
        octvox.voxelize_batch([given, given[:9]], 8)[1].coords,
        octvox.VoxelGrid.from_dense(grid.dense()).centers,
    ]


def test_every_result_follows_the_points(convert, rng):
    points = rng.normal(size=(400, 4)).astype(np.float32)
    example = convert(points)
    for result, expected in zip(results(convert, points), results(np.asarray, points), strict=True):
        assert (type(result), result.device) == (type(example), example.device)
        assert_allclose(to_host(unwrap(result)).astype(float), expected, atol=1e-6)
    assert_array_equal(
        np.asarray(octvox.voxelize(example[:, :3], 4)), octvox.voxelize(points[:, :3], 4)
    )


def test_tensors_with_gradients_or_bfloat16():
    torch = pytest.importorskip("torch")
    points = torch.nn.Parameter(torch.tensor([[0, 0, 0], [1.5, 1, 1]], dtype=torch.bfloat16))
    assert octvox.voxelize(points, 1, centroids=True).centroids.tolist() == [[0.75, 0.5, 0.5]]


def test_jax_never_narrows_a_value_silently():
    jax = pytest.importorskip("jax")
    points = jax.numpy.zeros((3, 3))
    rgb = {"rgb": np.array([0, 0, 1])}
    assert octvox.voxelize(points, 1).counts.dtype == np.int32
    with pytest.raises(ValueError, match="jax_enable_x64"):
        octvox.voxelize(points, 1, features=rgb)
    with pytest.raises(ValueError, match="jax_enable_x64"):
        _ = octvox.voxelize(points + 1e10, voxel_size=1).offset
    with jax.enable_x64():
        assert octvox.voxelize(points, 1, features=rgb).features["rgb"].tolist() == [1 / 3]


def test_jax_bfloat16_and_tracers():
    jax = pytest.importorskip("jax")
    points = jax.numpy.ones((3, 3), "bfloat16")
    assert octvox.voxelize(points, 1).counts.tolist() == [3]
    with pytest.raises(ValueError, match="outside jit"):
        jax.jit(lambda p: octvox.voxelize(p, 1).counts)(points)
