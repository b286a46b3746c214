import json
from argparse import Namespace

import numpy as np
import pytest

from octvox.cli.runs import data_of
from octvox.datasets import load
from octvox.datasets.categories import CATEGORIES
from tests.datasets.releases import as_saved_on_windows, assert_upright, write, write_shard

CHAIR, TABLE, BAG = "03001627", "04379243", "02773838"
# The synset, the category's number, and two points' parts: within the category, and among all 50.
SHAPES = {
    "train": [(CHAIR, 4, [1, 4], [12, 15]), (TABLE, 15, [3, 1], [49, 47])],
    "val": [(CHAIR, 4, [2, 3], [13, 14])],
    "test": [(BAG, 1, [2, 1], [5, 4]), (CHAIR, 4, [3, 3], [14, 14])],
}


def with_lists(root, files):
    for category in CATEGORIES:
        (root / category.synset).mkdir()
    for split, shapes in SHAPES.items():
        paths = [f"shape_data/{synset}/{split}" for synset, *_ in shapes]
        files[f"train_test_split/shuffled_{split}_file_list.json"] = json.dumps(paths)
    return write(root, files | {"synsetoffset2category.txt": f"Chair\t{CHAIR}\n"})


def pairs(root):
    files = {}
    for split, shapes in SHAPES.items():
        for synset, _, (first, second), _ in shapes:
            files[f"{synset}/points/{split}.pts"] = "1 2 3\n4 5 6\n"
            files[f"{synset}/points_label/{split}.seg"] = f"{first}\n{second}\n"
    return with_lists(root, files)


def tables(root):
    files = {
        f"{synset}/{split}.txt": "".join(f"1 2 3 0 0.6 0.8 {part}.000000\n" for part in parts)
        for split, shapes in SHAPES.items()
        for synset, _, _, parts in shapes
    }
    return with_lists(root, files)


def hdf5(root):
    for split, shapes in SHAPES.items():
        _, labels, _, parts = zip(*shapes, strict=True)
        write_shard(root / f"hdf5_data/ply_data_{split}0.h5", labels, pid=np.uint8(parts))
    return root


def parts_in(data, split):
    return [[data.classes[label] for label in split.truth(row)] for row in range(len(split))]


@pytest.mark.parametrize("saved", [lambda root: root, as_saved_on_windows])
@pytest.mark.parametrize("release", [pairs, tables, hdf5])
def test_every_release_gives_the_same_parts(tmp_path, release, saved):
    data = load(saved(release(tmp_path)))
    assert len(data.classes) == 2 + 4 + 3
    assert parts_in(data, data.train) == [
        ["chair back", "chair arm"],
        ["table 3", "table 1"],
        ["chair seat", "chair leg"],
    ]
    assert parts_in(data, data.test) == [["bag 2", "bag 1"], ["chair leg", "chair leg"]]
    assert_upright(data.train.items[0], has_normals=release is tables)


@pytest.mark.parametrize("release", [pairs, tables, hdf5])
def test_chosen_categories_have_only_their_own_parts(tmp_path, release):
    chairs = load(release(tmp_path), classes=["Chair"])
    assert chairs.classes == ("back", "seat", "leg", "arm")
    assert parts_in(chairs, chairs.train) == [["back", "arm"], ["seat", "leg"]]
    two = load(tmp_path, classes=["TABLE", "bag"])
    assert two.classes == ("table 1", "table 2", "table 3", "bag 1", "bag 2")
    assert (two.train.truth(0).tolist(), two.test.truth(0).tolist()) == ([2, 0], [4, 3])
    with pytest.raises(ValueError, match="no category 'leg', only bag, chair, table"):
        load(tmp_path, classes=["leg"])


@pytest.mark.parametrize("categories", [["chair"], ["table", "chair"]])
def test_a_model_gets_the_categories_that_it_learned(tmp_path, categories):
    learned = load(hdf5(tmp_path), classes=categories).classes
    with pytest.warns(UserWarning, match="never learned: bag"):
        assert data_of(Namespace(data=tmp_path, classes=None), learned).classes == learned


def test_an_absent_category_is_named(tmp_path):
    (tables(tmp_path) / "02691156").rmdir()
    with pytest.warns(UserWarning, match="no folder for airplane$"):
        load(tmp_path)


LIST = "train_test_split/shuffled_val_file_list.json"


@pytest.mark.parametrize(
    ("release", "name", "text", "cause"),
    [
        (pairs, f"{CHAIR}/points_label/val.seg", None, r"lacks val\.seg"),
        (pairs, f"{CHAIR}/points_label/val.seg", "", r"val\.seg: it is empty"),
        (pairs, f"{CHAIR}/points_label/val.seg", "1", r"val\.seg: it has 1 labels for 2 points"),
        (pairs, f"{CHAIR}/points_label/val.seg", "0\n1", r"val\.seg: .* are 1 to 4, not 0"),
        (tables, f"{CHAIR}/val.txt", "1 2 3 0 0 1 16", r"val\.txt: .* are 12 to 15, not 16"),
        (tables, f"{CHAIR}/val.txt", "1 2 3 0 0 1", r"val\.txt: .* 6 values, not 7"),
        (tables, LIST, None, "lacks shuffled_val"),
        (tables, LIST, '["shape_data/0', r"list\.json: it is not JSON"),
        (tables, LIST, '{"a/b": 1}', r"list\.json: it must be a list"),
        (tables, LIST, '["shape_data/123/a"]', r"list\.json: '123' is none"),
    ],
)
def test_a_file_that_is_absent_or_damaged_is_named(tmp_path, release, name, text, cause):
    file = release(tmp_path) / name
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(ValueError, match=cause):
        list(load(tmp_path).train.items)


@pytest.mark.parametrize(
    ("label", "arrays", "cause"),
    [(4, {}, "'pid'"), (16, {"pid": [[0, 0]]}, "0 to 15"), (4, {"pid": [[12, 0]]}, "15, not 0")],
)
def test_a_bad_hdf5_file_is_named(tmp_path, label, arrays, cause):
    write_shard(hdf5(tmp_path) / "hdf5_data/ply_data_val0.h5", [label], **arrays)
    with pytest.raises(ValueError, match=rf"val0\.h5: .*{cause}"):
        list(load(tmp_path).train.items)
