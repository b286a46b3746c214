import shutil

import numpy as np
import pytest

from octvox.datasets import load
from tests.datasets.releases import NORMAL, as_saved_on_windows, assert_upright, write, write_shard

ROW = "1,2,3,0,0.6,0.8\n"


def hdf5(root):
    folder = root / "modelnet40_ply_hdf5_2048"
    write_shard(folder / "ply_data_train0.h5", [1, 0], normal=np.tile(NORMAL, (2, 2, 1)))
    write_shard(folder / "ply_data_train1.h5", [1])
    write_shard(folder / "ply_data_test0.h5", [0, 1])
    listed = "".join(f"data/{folder.name}/ply_data_train{n}.h5\n" for n in (0, 1))
    return write(folder, {"shape_names.txt": "tv_stand\nbed\n", "train_files.txt": listed})


def resampled(root):
    files = {
        "modelnet40_shape_names.txt": "tv_stand\nbed\n",
        "modelnet40_train.txt": "tv_stand_0001\nbed_0001\nbed_0003\n",
        "modelnet40_test.txt": "tv_stand_0002\nbed_0002\n",
        "modelnet10_shape_names.txt": "bed\n",
        "modelnet10_train.txt": "bed_0001\n",
        "modelnet10_test.txt": "bed_0002\n",
        **{f"bed/bed_000{n}.txt": ROW * n for n in (1, 2, 3)},
        **{f"tv_stand/tv_stand_000{n}.txt": ROW * (3 + n) for n in (1, 2)},
    }
    return write(root / "modelnet40_normal_resampled", files)


@pytest.mark.parametrize("saved", [lambda root: root, as_saved_on_windows])
def test_the_hdf5_release(tmp_path, saved):
    hdf5(tmp_path)
    data = load(saved(tmp_path))
    assert data.classes == ("tv_stand", "bed")
    assert (data.train.labels.tolist(), data.test.labels.tolist()) == ([1, 0, 1], [0, 1])
    assert data.train.names[2].lower() == "ply_data_train1.h5 row 0"
    assert_upright(data.train.items[1])
    assert_upright(data.test.items[1], has_normals=False)


@pytest.mark.parametrize("saved", [lambda root: root, as_saved_on_windows])
def test_the_resampled_release(tmp_path, saved):
    resampled(tmp_path)
    data = load(saved(tmp_path))
    assert data.classes == ("tv_stand", "bed")
    assert (data.train.labels.tolist(), data.test.labels.tolist()) == ([0, 1, 1], [0, 1])
    assert [len(cloud) for cloud in [*data.train.items, *data.test.items]] == [4, 1, 3, 5, 2]
    assert_upright(data.test.items[0])


def test_part_of_the_resampled_release(tmp_path):
    folder = resampled(tmp_path)
    (folder / "modelnet40_shape_names.txt").rename(folder / "shape_names.txt")
    shutil.rmtree(folder / "tv_stand")
    with pytest.warns(UserWarning, match="no folder for tv_stand"):
        assert load(folder).train.labels.tolist() == [0, 0]
    for file in folder.glob("modelnet40_*"):
        file.unlink()
    assert list(load(folder).train.names) == ["bed/bed_0001.txt"]


@pytest.mark.parametrize(
    ("release", "name", "text", "cause"),
    [
        (hdf5, "ply_data_train1.h5", None, r"train_files\.txt: .* lacks ply_data_train1\.h5"),
        (hdf5, "ply_data_test0.h5", None, r"lacks ply_data_test0\.h5"),
        (hdf5, "ply_data_test0.h5", "text", r"test0\.h5: it is cut short, damaged or not HDF5"),
        (hdf5, "shape_names.txt", None, r"lacks shape_names\.txt"),
        (hdf5, "shape_names.txt", "bed", r"train0\.h5 with .*shape_names\.txt: .* run to 1"),
        (resampled, "modelnet40_test.txt", None, r"lacks modelnet40_test\.txt"),
        (resampled, "modelnet40_test.txt", "cup_0001", r"test\.txt: 'cup_0001' is of no known"),
        (resampled, "bed/bed_0003.txt", None, r"train\.txt: .* lacks bed_0003\.txt"),
        (resampled, "bed/bed_0003.txt", ROW + "1,2", r"bed_0003\.txt"),
    ],
)
def test_a_file_that_is_absent_or_damaged_is_named(tmp_path, release, name, text, cause):
    file = release(tmp_path) / name
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(ValueError, match=cause):
        list(load(tmp_path).train.items)


def test_normals_must_match_the_points(tmp_path):
    write_shard(hdf5(tmp_path) / "ply_data_test0.h5", [0], normal=np.zeros((1, 3, 3)))
    with pytest.raises(ValueError, match=r"test0\.h5: 'normal' must have the shape \(1, 2, 3\)"):
        load(tmp_path)
