from argparse import Namespace

import numpy as np
import pytest

from octvox.cli.runs import data_of
from octvox.datasets import load

POINTS = np.arange(18.0).reshape(3, 2, 3)


def save(folder, labels, points=POINTS, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    arrays = {"data_train": points, "label_train": labels}
    arrays |= {"data_test": points[2:], "label_test": labels[2:]}
    for name, array in (arrays | changes).items():
        np.save(folder / name, array)
    return folder


def test_the_hint_chooses_between_cls_and_seg(tmp_path):
    save(tmp_path / "data/cls", [1.0, 0.0, 1.0])
    assert not load(tmp_path).per_point
    save(tmp_path / "data/SEG", [[0.0, 1], [2, -1], [3, 0]])
    with pytest.raises(ValueError, match=r"name one: .*cls or .*SEG"):
        load(tmp_path)

    shapes = load(tmp_path, per_point=False)
    assert (shapes.name, shapes.classes) == ("data/cls", ("0", "1"))
    assert (shapes.train.labels.tolist(), shapes.test.labels.tolist()) == ([1, 0, 1], [1])
    assert shapes.test.items[0].points.tolist() == [[12, 13, 14], [15, 16, 17]]
    parts = data_of(Namespace(data=tmp_path, classes=None), per_point=True)
    assert parts.classes == ("0", "1", "2", "3")
    assert (parts.train.truth(1).tolist(), parts.test.truth(0).tolist()) == ([2, -1], [3, 0])
    assert load(tmp_path / "data/SEG", per_point=False).per_point


def test_points_stay_on_disk_until_they_are_asked_for(tmp_path):
    data = load(save(tmp_path, [0, 1, 0], POINTS.astype(np.float32)))
    np.load(tmp_path / "data_train.npy", mmap_mode="r+")[0] = 7
    data.train.items[0].points[:] = 0
    assert (data.train.items[0].points == 7).all()


def test_where_the_class_names_come_from(tmp_path):
    assert load(save(tmp_path, [0, 1, 2])).classes == ("0", "1", "2")
    large = np.zeros((3, 10_000, 3), np.float16)
    assert load(save(tmp_path, [0, 1, 3], large)).classes == ("0", "1", "2", "3")
    assert load(save(tmp_path, [0, 1, 2], large)).classes == ("chair", "vase", "lamp")
    (tmp_path / "Classes.TXT").write_bytes(b"\xef\xbb\xbfbed \r\n\r\nwine glass\r\ncup\r\n\r\n")
    assert load(tmp_path).classes == ("bed", "wine glass", "cup")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"bed\ncup\n", "run to 2, but there are 2"),
        (b"bed\ncup\nbed\n", "'bed' more than once"),
        (b"\n", "empty"),
        ("bed\ncup\nmug".encode("utf-16"), "utf-8"),
        ("bed\ncup\nmug".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_bad_class_names_are_named(tmp_path, text, cause):
    (save(tmp_path, [0, 1, 2]) / "classes.txt").write_bytes(text)
    with pytest.raises(ValueError, match=rf"classes\.txt: .*{cause}"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(np.array([0], object), "pickled"), ([0, 1], "labels of shape"), (["0"], "whole numbers")],
)
def test_bad_labels_are_named(tmp_path, labels, cause):
    with pytest.raises(ValueError, match=rf"label_test\.npy: .*{cause}"):
        load(save(tmp_path, [0, 1, 2], label_test=labels))


def test_a_file_that_is_cut_short_or_absent_is_named(tmp_path):
    file = save(tmp_path, [0, 1, 2]) / "data_train.npy"
    for size, cause in [(-1, "promises 3 rows, but it holds 2"), (0, "EOF")]:
        file.write_bytes(file.read_bytes()[:size])
        with pytest.raises(ValueError, match=rf"data_train\.npy: .*{cause}"):
            load(tmp_path)
    file.unlink()
    with pytest.raises(ValueError, match=r"lacks data_train\.npy"):
        load(tmp_path)
