import shutil
import tarfile

import numpy as np
import pytest

import octvox
from octvox.datasets import load, read_item
from tests.support import data_file


def make(root, *names):
    """Each file's number of points is its place among the names, counting from 1."""
    for place, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("1 2 3\n" * (place + 1))
    return root


def listing(data, split):
    """(class, number of points) of each item."""
    pairs = zip(split.labels, split.items, strict=True)
    return [(data.classes[label], len(item)) for label, item in pairs]


def flat(root, count=10):
    return make(root, *(f"{kind}/{kind}_{n}.xyz" for kind in ("bed", "cup") for n in range(count)))


@pytest.mark.parametrize(
    "names",
    [
        "bed/train/a cup/train/a cup/train/b bed/test/c cup/test/c",
        "train/bed/a train/cup/a train/cup/b test/bed/c test/cup/c",
        "Train/bed/a Train/cup/a Train/cup/b val/bed/c val/cup/c",
        "training/bed/a training/cup/a val/cup/b TEST/bed/c TEST/cup/c",
        "set/set/bed/train/a set/set/cup/a set/set/cup/b set/set/bed/test/c set/set/cup/test/c",
        "train/Bed/a train/cup/a train/cup/b test/bed/c test/cup/c",
    ],
)
def test_a_folder_keeps_its_own_split(tmp_path, names):
    data = load(make(tmp_path, *(f"{name}.xyz" for name in names.split())))
    assert data.classes == ("bed", "cup")
    assert listing(data, data.train) == [("bed", 1), ("cup", 2), ("cup", 3)]
    assert listing(data, data.test) == [("bed", 4), ("cup", 5)]


def test_a_fifth_of_each_class_is_set_aside_and_always_the_same(tmp_path):
    data = load(flat(tmp_path))
    assert list(data.test.names) == [
        "bed/bed_2.xyz",
        "bed/bed_3.xyz",
        "cup/cup_1.xyz",
        "cup/cup_8.xyz",
    ]
    assert np.bincount(data.train.labels).tolist() == [8, 8]
    assert not set(data.train.names) & set(data.test.names)
    make(tmp_path, "apple/only.xyz", "ant/a.xyz", "ant/b.xyz")
    more = load(tmp_path)
    assert np.bincount(more.train.labels).tolist() == [1, 1, 8, 8]
    assert more.test.names[1:] == data.test.names


def test_clutter_changes_nothing(tmp_path):
    clean = load(flat(tmp_path / "clean"))
    kept = flat(tmp_path / "download" / "kept")
    make(kept, "README.txt", "bed/readme.TXT", "bed/._bed_0.xyz", "cup/.DS_Store", "cup/a.jpg")
    make(kept, ".git/a/b.xyz", "cup/.ipynb_checkpoints/a.xyz", "metadata.csv", "runs/a.npz")
    make(kept.parent, "__MACOSX/kept/bed/a.xyz", "LICENSE.txt")
    (kept / "bed/bed_3.xyz").rename(kept / "bed/BED_3.XYZ")
    found = load(kept.parent)
    assert found.name == "kept"
    assert listing(found, found.train) == listing(clean, clean.train)
    assert listing(found, found.test) == listing(clean, clean.test)


@pytest.mark.parametrize("stray", ["cup/more/a.xyz", "photos/a.jpg", "mug/one/two/a.xyz"])
def test_a_folder_that_is_left_out_is_named(tmp_path, stray):
    with pytest.warns(UserWarning, match=f"left out 1 .*: {stray[:3]}"):
        assert load(make(flat(tmp_path), stray)).classes == ("bed", "cup")


def test_a_class_that_is_only_tested_is_named(tmp_path):
    make(tmp_path, "test/bed/a.xyz", "test/cups/a.xyz")
    assert len(load(tmp_path).test) == 2
    with pytest.warns(UserWarning, match="no training files of cups"):
        load(make(tmp_path, "train/bed/b.xyz", "train/cup/b.xyz"))


def test_chosen_classes_are_renumbered_and_keep_their_split(tmp_path):
    whole = load(make(flat(tmp_path), "ant/a.xyz", "ant/b.xyz"))
    some = load(tmp_path, classes=["cup", "ant"])
    assert some.classes == ("cup", "ant")
    for split in ("train", "test"):
        expected = [pair for pair in listing(whole, getattr(whole, split)) if pair[0] != "bed"]
        assert listing(some, getattr(some, split)) == expected
    for wrong, cause in [(["mug"], "no class 'mug'"), ("cup", "list"), (["cup", "cup"], "two")]:
        with pytest.raises(ValueError, match=cause):
            load(tmp_path, classes=wrong)


@pytest.mark.parametrize(
    ("name", "text"), [("a.off", "OFF\n3 1 0\n"), ("a.xyz", "nan nan nan\n"), ("a.off.gz", "x")]
)
def test_a_bad_file_is_named(tmp_path, name, text):
    (make(tmp_path, "bed/a.xyz", "cup/x.jpg") / "cup" / name).write_text(text)
    with pytest.raises(ValueError, match=f"cup/{name}"):
        list(load(tmp_path).train.items)


def test_items_are_found_after_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(flat(tmp_path))
    data = load(".")
    monkeypatch.chdir("bed")
    assert data.name == tmp_path.name
    assert len(data.train.items[0]) > 0


def test_what_is_no_data_set_is_refused(tmp_path):
    make(tmp_path, "only/a.xyz")
    for folder, cause in [("", "holds no data set"), ("only/a.xyz", "is a file")]:
        with pytest.raises(ValueError, match=cause):
            load(tmp_path / folder)
    with pytest.raises(FileNotFoundError, match="absent"):
        load(tmp_path / "absent")


def test_a_folder_of_several_sets_lists_them(tmp_path):
    for name in ("raw", "simplified"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "cat.ndjson").write_text('{"word":"cat","drawing":[[[0,9],[0,9]]]}')
    with pytest.raises(ValueError, match=r"Name one of its folders \(raw, simplified\)"):
        load(tmp_path)
    assert load(tmp_path / "raw").classes == ("cat",)


def test_a_grid_becomes_the_mesh_of_its_cubes(tmp_path):
    octvox.write(tmp_path / "a.binvox", octvox.VoxelGrid.from_dense(np.ones((2, 2, 2), bool)))
    mesh = read_item(tmp_path / "a.binvox")
    assert (len(mesh.faces), np.ptp(mesh.points, axis=0).tolist()) == (48, [2, 2, 2])


def test_lidar_objects_are_labelled_by_number(tmp_path):
    make(tmp_path, *(f"{n:03}.xyz" for n in (0, 99, 100, 199, 200, 399)))
    with pytest.raises(ValueError, match="holds no data set"):
        load(tmp_path)
    data = load(make(tmp_path, "499.xyz"))
    assert sorted(listing(data, data.train) + listing(data, data.test)) == [
        *[("building", 1), ("building", 2), ("car", 3), ("car", 4)],
        *[("fence", 5), ("pole", 6), ("tree", 1)],
    ]


def test_the_real_lidar_objects(tmp_path):
    with tarfile.open(data_file("lidar_objects/dales_objects.tar.xz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name.split("/")[-1]).write_bytes(archive.extractfile(member).read())
    data = load(tmp_path)
    assert np.bincount(data.train.labels).tolist() == [79, 80, 80, 80, 80]
    assert np.bincount(data.test.labels).tolist() == [20] * 5


def chairs(path, count, **changes):
    arrays = {
        "pcs": np.ones((count, 4, 3), "f4"),
        "part_masks": np.tile([3.0, 2, 1, 0], (count, 1)),
    }
    np.savez(path, **{name: a for name, a in (arrays | changes).items() if a is not None})


def test_the_first_file_of_chairs_trains_and_the_next_tests(tmp_path):
    chairs(tmp_path / "val_data_small.npz", 1, model_names=["stool"])
    with pytest.raises(ValueError, match="second file"):
        load(tmp_path)
    chairs(tmp_path / "Test_Data_Small.NPZ.npz", 2, model_names=np.array([1, None]))  # Pickled.
    shutil.move(tmp_path / "Test_Data_Small.NPZ.npz", tmp_path / "Test_Data_Small.NPZ")
    data = load(tmp_path)
    assert (list(data.train.names), list(data.test.names)) == (["0", "1"], ["stool"])
    assert data.train.truth(1).tolist() == [3, 2, 1, 0]
    chairs(tmp_path / "train_data_small.npz", 3)
    assert (len(load(tmp_path).train), len(load(tmp_path).test)) == (3, 2)
    with pytest.raises(ValueError, match="parts"):
        load(tmp_path, classes=["leg"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"part_masks": None}, "no plain array named part_masks"),
        ({"pcs": np.array([None])}, "no plain array named pcs"),
        ({"part_masks": np.zeros((2, 5))}, r"\(N, P\)"),
        ({"part_masks": np.full((2, 4), 0.5)}, "only 0 to 3"),
        ({"model_names": ["one"]}, "1 names"),
    ],
)
def test_bad_chairs_are_named(tmp_path, changes, cause):
    chairs(tmp_path / "test_data_small.npz", 2)
    chairs(tmp_path / "val_data_small.npz", 2, **changes)
    with pytest.raises(ValueError, match=rf"val_data_small\.npz: .*{cause}"):
        load(tmp_path)


def test_the_real_chairs_stand_on_z_and_face_x():
    data = load(data_file("chairs"))
    assert (len(data.train), len(data.test)) == (150, 50)
    points = np.concatenate([chair.points for chair in data.train.items])
    labels = np.concatenate([chair.features["label"] for chair in data.train.items])
    part = {name: points[labels == label] for label, name in enumerate(data.classes)}
    assert part["leg"][:, 2].mean() < part["seat"][:, 2].mean() < part["back"][:, 2].mean()
    assert part["back"][:, 0].mean() < -0.1
    assert abs(part["arm"][:, 1]).mean() > 0.2


def test_shapes_named_like_papers_or_runs_are_kept(tmp_path):
    make(tmp_path, "runs/notes_1.xyz", "runs/notes.xyz", "sign/license_plate.txt", "sign/a.xyz")
    data = load(tmp_path)
    assert data.classes == ("runs", "sign")
    assert len(data.train) + len(data.test) == 4
