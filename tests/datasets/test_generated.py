import numpy as np
import pytest

import octvox
from octvox.datasets import generated_parts, generated_shapes
from octvox.datasets.solids import box, joined, revolved
from tests.support import run_python


def volume(mesh):
    """Positive, and the same from any origin, only if it is closed and faces outward."""
    return np.linalg.det(mesh.points.astype(float)[mesh.faces]).sum() / 6


def moved(mesh):
    return octvox.PointCloud(mesh.points + np.array([3, -5, 7]), faces=mesh.faces)


def test_solids_have_the_volumes_worked_by_hand():
    base = 8 * np.sin(np.pi / 8)  # Of a regular polygon with 16 corners.
    brick = box([1, 2, 3], [2, 4, 6])
    assert volume(brick) == pytest.approx(6)
    assert volume(revolved([0, 1, 1, 0], [0, 0, 2, 2])) == pytest.approx(2 * base)
    assert volume(revolved([0, 1, 0], [0, 0, 3])) == pytest.approx(base)
    assert volume(joined([brick, box([0, 0, 0], [1, 1, 1]), brick])) == pytest.approx(13)


def test_shapes_are_closed_and_face_outward():
    for mesh in generated_shapes(36, 0).train.items:
        assert volume(mesh) > 0.1
        assert volume(moved(mesh)) == pytest.approx(volume(mesh), rel=1e-4)


def test_each_shape_is_what_its_label_says():
    data = generated_shapes(60, 0)
    for mesh, label in zip(data.train.items, data.train.labels, strict=True):
        solid = octvox.voxelize_mesh(mesh.points, mesh.faces, 32, solid=True).dense()
        areas = solid.sum(axis=(0, 1))
        areas = areas[areas > 0] / areas.max()
        low, high = areas[len(areas) // 4], areas[-len(areas) // 4]
        assert {
            "box": len(mesh) == 8,
            "cone": low > 2 * high,
            "cylinder": min(low, high) > 0.85 and len(mesh) > 8,
            "sphere": 0.6 < low < 0.95 and areas[0] < 0.5,
            "table": low < 0.4 and areas.argmax() > len(areas) / 2,
            "torus": not solid[16, 16].any(),
        }[data.classes[label]]


def test_a_seed_fixes_the_shapes_and_no_two_are_alike():
    def contents(split):
        return [mesh.points.tobytes() for mesh in split.items]

    few, many, other = generated_shapes(6, 6), generated_shapes(12, 9), generated_shapes(6, seed=1)
    assert contents(few.train) == contents(many.train)[:6]
    assert contents(few.test) == contents(many.test)[:6]
    assert len({*contents(many.train), *contents(many.test), *contents(other.train)}) == 27


def test_classes_can_be_chosen():
    data = generated_shapes(4, 2, classes=["torus", "box"])
    assert data.classes == ("torus", "box")
    assert data.train.labels.tolist() == [0, 1, 0, 1]
    assert len(data.train.items[1]) == 8


@pytest.mark.parametrize("wrong", [{"classes": ["egg"]}, {"classes": []}, {"train": -1}])
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        generated_shapes(**wrong)


def test_the_parts_of_a_chair_lie_where_they_should():
    data = generated_parts(20, 1, points=500)
    assert data.per_point
    arms = 0
    for chair in data.train.items:
        assert len(chair) == 500
        labels = chair.features["label"]
        back, seat, leg, arm = (chair.points[labels == part] for part in range(4))
        assert leg[:, 2].max() <= seat[:, 2].min() + 1e-6
        assert seat[:, 2].max() <= back[:, 2].min() + 1e-6
        assert back[:, 0].max() < 0
        assert (abs(arm[:, 1]) > 0.13).all()
        arms += len(arm) > 0
    assert 0 < arms < 20


def test_data_sets_need_no_extra():
    run_python("""
        import sys, octvox.datasets
        octvox.datasets.generated_parts(1, 1)
        assert not {"jax", "sklearn", "matplotlib"} & set(sys.modules)
    """)
