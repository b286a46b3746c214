import json
import tarfile
import tracemalloc

import numpy as np
import pytest

from octvox import datasets
from octvox.datasets import Drawing
from octvox.datasets.sketches.loader import load_sketches
from tests.support import data_file, run_python

CORNER = [[[0, 0, 255], [0, 102, 102]], [[51], [51]]]
CORNER_ROWS = [[0, 0, 1], [0, 102, 0], [255, 102, 0], [51, 51, 1]]


def line(word="corner", drawing=CORNER, **more):
    return json.dumps({"word": word, "drawing": drawing, **more}, ensure_ascii=False)


def save(file, lines):
    file.write_text("".join(f"{text}\n" for text in lines), "utf-8")
    return file


def test_a_raw_drawing_becomes_the_simplified_one():
    raw = [[[-7.5, -7.5, 2.5], [900, 904, 904], [0, 16, 33]], [[], [], []], [[-5.5], [902], [80]]]
    assert Drawing.of(raw).rows.tolist() == Drawing.of(CORNER).rows.tolist() == CORNER_ROWS
    assert [stroke.tolist() for stroke in Drawing.of(raw).strokes] == CORNER


def test_a_single_dot_is_a_drawing():
    assert Drawing.of([[[40], [7]]]).rows.tolist() == [[0, 0, 1]]


def test_classes_are_words_and_the_last_fifth_of_each_is_for_the_test(tmp_path):
    slopes = [line("bicycle", [[[0, 255], [0, y]]], recognized=y < 9) for y in range(10)]
    save(tmp_path / "bycicle.ndjson", slopes[:9])
    save(tmp_path / "mixed.NDJSON", [line("ant"), "", slopes[9], line("Ant "), line("Zebra")])
    data = datasets.load(tmp_path)
    assert data.classes == ("ant", "bicycle", "Zebra")
    assert data.train.labels.tolist() == [0, *[1] * 8, 2]
    assert data.test.labels.tolist() == [0, 1, 1]
    assert list(data.test.names) == ["mixed.NDJSON:4", "bycicle.ndjson:9", "mixed.NDJSON:3"]
    assert [drawing.points[1, 1] for drawing in data.test.items] == [102, 8, 9]


def test_another_folder_is_not_taken(tmp_path):
    (tmp_path / "._cat.ndjson").write_bytes(b"\0\5")
    (tmp_path / "folder.ndjson").mkdir()
    assert load_sketches(tmp_path) is None


@pytest.mark.parametrize("form", ["{0}\n{0}", "\ufeff{0}\r\n{0}\r\n", "\ufeff\n {0} \n\t\n{0}\n\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "a.ndjson").write_bytes(form.format(line("café")).encode())
    records = list(datasets.read_drawings(tmp_path / "a.ndjson"))
    assert [(r.word, r.drawing.rows.tolist()) for r in records] == [("café", CORNER_ROWS)] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line()[:-9], "not one whole JSON object"),
        ("[1, 2]", 'an object with a "drawing"'),
        (json.dumps({"drawing": CORNER}), 'no "word"'),
        (line(7), "must be text, not 7"),
        (line(drawing=None), "a list of strokes"),
        (line(drawing=[[1, 2], [3, 4]]), "a list of strokes"),
        (line(drawing=[[[], []]]), "no points"),
        (line(drawing=[[[1, 2], [3]]]), "a y to each x"),
        (line(drawing=[[[1, "2"], [3, 4]]]), "finite numbers"),
        (line(drawing=[[[1, None], [3, 4]]]), "finite numbers"),
        (line(drawing=[[[1, np.nan], [3, 4]]]), "finite numbers"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, message):
    save(tmp_path / "cat.ndjson", [line(), "", text, line()])
    with pytest.raises(ValueError, match=rf"cat\.ndjson, line 3: .*{message}"):
        datasets.load(tmp_path)


def test_an_empty_file_is_named(tmp_path):
    save(tmp_path / "cat.ndjson", [""])
    with pytest.raises(ValueError, match=r"cat\.ndjson holds no drawings"):
        datasets.load(tmp_path)


def test_loading_takes_less_memory_than_the_file(tmp_path):
    file = save(tmp_path / "a.ndjson", [line(drawing=CORNER * 10)] * 2000)
    load_sketches(tmp_path)  # Whatever is imported late is not counted.
    tracemalloc.start()
    load_sketches(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < file.stat().st_size * 0.7


def test_generated_sketches_follow_their_seed():
    def rows(split):
        return [drawing.rows.tobytes() for drawing in split.items]

    few, more = datasets.generated_sketches(6, 6), datasets.generated_sketches(12, 6)
    assert few.train.labels.tolist() == list(range(len(few.classes)))
    assert (rows(few.train), rows(few.test)) == (rows(more.train)[:6], rows(more.test))
    other = datasets.generated_sketches(6, 0, seed=1)
    assert len({*rows(more.train), *rows(more.test), *rows(other.train)}) == 24


def test_reading_needs_no_extra():
    run_python("""
        import sys, octvox.datasets
        octvox.datasets.generated_sketches(6, 0)
        assert not {"PIL", "skimage", "jax"} & set(sys.modules)
    """)


@pytest.fixture(scope="module")
def quickdraw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quickdraw")
    with tarfile.open(data_file("quickdraw/quickdraw.tar.xz")) as archive:
        archive.extractall(folder)
    return folder


def test_real_files(quickdraw):
    data = datasets.load(quickdraw / "simplified")
    assert np.bincount(data.test.labels).tolist() == [100] * 15
    assert (data.classes[1], data.test.names[100]) == ("bicycle", "bycicle.ndjson:401")


def test_real_raw_drawings_pass_through_the_points_that_google_kept(quickdraw):
    gaps = []
    for file in (quickdraw / "simplified_25").iterdir():
        pairs = map(datasets.read_drawings, (file, quickdraw / "raw" / file.name))
        for simplified, raw in zip(*pairs, strict=False):
            ours, theirs = raw.drawing, simplified.drawing
            assert len(ours.starts) == len(theirs.starts)
            tips = ours.points[ours.starts].astype(int) - theirs.points[theirs.starts]
            gaps.append(np.abs(tips).max())
    assert len(gaps) > 100
    assert max(gaps) <= 3
