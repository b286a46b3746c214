from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("equinox")

from PIL import ExifTags, Image, ImageDraw, ImageOps
from scipy.ndimage import distance_transform_edt

from octvox import datasets, models
from octvox.datasets import Drawing
from octvox.models.sketch import as_drawing, read_image
from octvox.models.sketch.pen import drawn
from tests.models.sketch_photos import badly_lit, on_a_desk, page, photo

CHECKPOINT = Path(__file__).parent / "checkpoints" / "sketch_v1.npz"
# An F and a dot, which no turn or mirror leaves the same.
LETTER = Drawing.of([[[0, 0, 6], [10, 0, 0]], [[0, 4], [4, 4]], [[5, 5.1], [9, 9]]])


def assert_is_the_letter(image):
    """Each has ink only near the other's, to a twentieth of the side."""
    inks = [drawn(d.points, d.starts, 60, 1) > 0 for d in (LETTER, as_drawing(np.asarray(image)))]
    for one, other in inks, inks[::-1]:
        assert distance_transform_edt(~one)[other].max() <= 3


@pytest.mark.parametrize(
    "style",
    [
        {"pen": 2},
        {"pen": 45},
        {"ink": (250, 220, 40)},
        {"ink": (190, 190, 190)},
        {"side": 120, "corner": (1400, 50)},
    ],
    ids=["thin", "thick", "yellow", "pencil", "small"],
)
def test_any_pen_in_bad_light(rng, style):
    assert_is_the_letter(badly_lit(page(LETTER, **style), rng))


def test_the_desk_is_not_ink(rng):
    assert_is_the_letter(badly_lit(on_a_desk(page(LETTER), rng), rng))


def test_specks_and_ruling_are_not_ink():
    sheet = page(LETTER, pen=12)
    canvas = ImageDraw.Draw(sheet)
    canvas.circle((1400, 100), 9, "black")  # Large, but far away.
    canvas.circle((650, 700), 2, "black")  # Near, but smaller than the pen.
    canvas.line([(0, 1100), (1600, 1100)], (200, 210, 255), 3)
    assert_is_the_letter(sheet)


def test_lines_may_run_off_the_edge():
    assert_is_the_letter(page(LETTER).crop((380, 230, 820, 950)))


def test_a_filled_patch_becomes_its_outline():
    sheet = page(Drawing.of([[[0, 0, 1, 1, 0], [0, 1, 1, 0, 0]]]))
    ImageDraw.Draw(sheet).circle((750, 600), 140, "black")
    radii = np.hypot(*(as_drawing(np.asarray(sheet)).points - 127.5).T)
    assert 45 < radii.min() < 140 * 255 / 700


def saved(kind, file):
    sheet = page(LETTER)
    if kind == "turned.jpg":
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6
        sheet.convert("RGB").rotate(90, expand=True).save(file, exif=exif)
    elif kind == "clear.png":
        page(LETTER, ink="black", ground=(0, 0, 0, 0)).save(file)
    elif kind.startswith("deep"):
        Image.fromarray(np.asarray(sheet.convert("L"), np.uint16) * 200).save(file)
    elif kind == "large.jpg":
        sheet.convert("L").resize((6000, 4500), Image.NEAREST).save(file)
    else:
        sheet.convert({"palette.gif": "P", "fax.tif": "1", "print.jpg": "CMYK"}[kind]).save(file)
    return file


@pytest.mark.parametrize(
    "kind",
    [
        "turned.jpg",
        "clear.png",
        "deep.png",
        "deep.tif",
        "large.jpg",
        "palette.gif",
        "fax.tif",
        "print.jpg",
    ],
)
def test_files_as_cameras_and_scanners_save_them(tmp_path, kind):
    assert_is_the_letter(read_image(saved(kind, tmp_path / kind)))


def test_arrays_of_any_type():
    grey = np.asarray(page(LETTER, pen=12).convert("L").reduce(4))
    for image in grey / 255, grey > 127, grey[..., None].astype(np.int32):
        assert_is_the_letter(image)
    with pytest.raises(ValueError, match="must be finite"):
        as_drawing(np.where(grey > 127, grey, np.nan))


def test_no_drawing_is_an_error(rng):
    blank, specked = page(LETTER, ink="white"), page(Drawing.of([[[0], [0]]]))
    box = Drawing.of([[[0, 0, 1, 1, 0], [0, 1, 1, 0, 0]]])
    chalk = ImageOps.invert(page(box, pen=20).convert("L"))
    for image in blank, specked, badly_lit(on_a_desk(blank, rng), rng), chalk, np.zeros((9, 9)):
        with pytest.raises(ValueError, match="found no drawing"):
            as_drawing(np.asarray(image))


def test_a_damaged_file_is_named(tmp_path):
    file = saved("print.jpg", tmp_path / "cut.jpg")
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cannot read .*cut\.jpg: .*truncated"):
        read_image(file)


def test_photos_are_named(rng):
    trained, data = models.load(CHECKPOINT), datasets.generated_sketches(0, 6)
    names = [models.predict(trained, np.asarray(photo(d, rng))).name for d in data.test.items]
    assert names == list(data.classes)
