import numpy as np
import pytest

pytest.importorskip("equinox")

import jax

import octvox
from octvox import datasets, models
from octvox.models.layers import Mode
from octvox.models.ocnn import OCNN
from octvox.models.octnet import Leaves, OctNet, OctUNet
from tests.models.octnet import dense

SHAPES = datasets.generated_shapes(3, 0).train.items


def occupancy(model, items, rng=None, view=0):
    tiers, occupied = model.encode([model.prepare(item) for item in items], rng, view).inputs
    return occupied[dense.leaf_of_voxel(Leaves(tiers[0].places.shape, tiers))]


def test_the_first_views_are_the_items_own_voxels_and_their_mirror_images():
    mesh, model = SHAPES[1], OctNet(resolution=16, mirror="xz", room=0)
    items = [mesh, octvox.PointCloud(mesh.points)]
    grids = [octvox.voxelize_mesh(mesh.points, mesh.faces, 16), octvox.voxelize(mesh.points, 16)]
    for view, axes in enumerate([(), (1,), (3,), (1, 3)]):
        assert (occupancy(model, items, view=view) == np.flip(np.array(grids), axes)).all()
    later = occupancy(model, [mesh, mesh], view=4)
    assert (later[0] == later[1]).all()
    assert (later[0] != grids[0].dense()).any()


def test_training_varies_each_item_and_loses_no_point():
    model, cloud = OctUNet(resolution=16), datasets.generated_parts(1, 0).train.items[0]
    lookup = model.encode(20 * [model.prepare(cloud)], np.random.default_rng(0), 0).lookup
    assert np.min(lookup) >= 0
    assert len({len(np.unique(rows)) for rows in lookup}) > 10


def test_each_point_takes_the_row_of_its_own_voxel():
    model, rng = OctUNet(resolution=16), np.random.default_rng(0)
    clouds = [rng.normal(500, 1, (count, 3)) for count in (50, 80)]
    clouds[0][3, 1] = np.inf
    batch = model.encode([model.prepare(octvox.PointCloud(c)) for c in clouds], None, 0)
    tiers, features = batch.inputs
    rows = dense.leaf_of_voxel(Leaves(tiers[0].places.shape, tiers))
    for item, points in enumerate(clouds):
        x, y, z, flat = octvox.voxelize(points, 16).structure(points).T
        assert (batch.lookup[item] == np.where(flat < 0, -1, rows[item, x, y, z])).all()
    assert (np.flatnonzero(features[:, 0]) == np.unique(np.concatenate(batch.lookup))[1:]).all()


def test_padding_changes_no_score_in_training():
    def scores(room):
        model = OctNet(resolution=16, widths=(2, 2, 2), stages=(1, 1, 1), hidden=4, room=room)
        batch = model.encode([model.prepare(item) for item in SHAPES], None, 0)
        network = model.network(3, np.random.default_rng(0))
        run = jax.jit(lambda inputs: network(inputs, Mode(jax.random.key(0))))
        return len(batch.inputs[1]), run(batch.inputs)

    with jax.default_matmul_precision("highest"):
        (few, tight), (many, loose) = scores(1), scores(8)
    assert few < many
    np.testing.assert_allclose(tight, loose, atol=1e-4)


def test_a_tiny_unet_learns_parts():
    settings = {"resolution": 8, "widths": (8, 8), "convolutions": 1, "views": 1, "room": 4}
    settings |= {"epochs": 12, "batch": 4, "rate": 0.03, "validation": 0}
    data = datasets.generated_parts(16, 4, points=256)
    assert models.train("octnet-unet", data, settings=settings).test.accuracy > 0.75


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (OctNet, {"resolution": 48}, "resolution must be one of"),
        (OctNet, {"stages": (8, 2)}, "stages must be 3 to 6"),
        (OctNet, {"stages": (1, 1, 1)}, "3 convolutions, but widths has 5"),
        (OctNet, {"stretch": 1}, "stretch"),
        (OctUNet, {"widths": ()}, "widths"),
        (OctUNet, {"widths": 7 * (4,)}, "at most 6"),
        (OCNN, {"room": -1}, "room"),
        (OCNN, {"width": 0}, "width"),
    ],
)
def test_bad_settings_are_named(kind, settings, message):
    with pytest.raises(ValueError, match=message):
        kind(**settings)


@pytest.mark.parametrize("kind", [OctNet, OctUNet, OCNN])
def test_items_with_no_shape_are_refused(kind):
    with pytest.raises(ValueError, match=r"shape \(N, 3\)"):
        kind().prepare(np.zeros((4, 4)))
    with pytest.raises(ValueError, match="no finite points"):
        kind().prepare(octvox.PointCloud(np.full((2, 3), np.nan)))
    one_point = kind().prepare(octvox.PointCloud(np.ones((1, 3))))
    assert np.any(kind().encode([one_point], None, 0).inputs[0][-1][1] >= 0)
