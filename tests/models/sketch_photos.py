"""Simulated photos of drawings. As a program, it scores a checkpoint on them."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from octvox import datasets, models

WIDTH, HEIGHT = 1600, 1200
# Black, blue, red and green pens, and a pencil.
INKS = [(25, 25, 30), (30, 50, 160), (200, 40, 50), (30, 140, 70), (130, 130, 130)]


def page(drawing, pen=6, ink=INKS[0], side=700, corner=(400, 250), ground="white"):
    """A clean scan, in which the drawing's longer side has that many pixels."""
    image = Image.new("RGBA", (WIDTH, HEIGHT), ground)
    canvas = ImageDraw.Draw(image)
    for stroke in drawing.strokes:
        points = (stroke.T * (side / 255) + corner).tolist()
        canvas.line(points, ink, pen)
        for point in points:
            canvas.circle(point, pen / 2, ink)
    return image


def on_a_desk(sheet, rng):
    """Askew and in perspective, so that wedges of grained wood show at the edges."""
    grain = Image.fromarray(rng.uniform(0.5, 1.2, (150, 8)).astype(np.float32)).resize(sheet.size)
    desk = Image.fromarray((np.asarray(grain)[..., None] * [95, 60, 35]).astype(np.uint8))
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    seen = (corners + (2 * corners - 1) * rng.uniform(-0.02, 0.12, (4, 2))) * sheet.size
    sheet = sheet.transform(sheet.size, Image.Transform.QUAD, seen.ravel(), Image.BILINEAR)
    desk.paste(sheet, mask=sheet)
    return desk


def badly_lit(image, rng):
    """By a tinted lamp to one side, with a shadow's sharp edge, out of focus and noisy."""
    y, x = np.ogrid[: image.height, : image.width]
    lamp, slope = rng.uniform(0, image.size), rng.normal(size=2)
    distance = np.hypot(x - lamp[0], y - lamp[1])
    light = 1 - rng.uniform(0.2, 0.45) * (distance / distance.max()) ** 2
    shaded = (x - image.width / 2) * slope[0] + (y - image.height / 2) * slope[1] > 0
    light *= 1 - rng.uniform(0, 0.3) * shaded
    lit = np.asarray(image.convert("RGB")) * light[..., None] * rng.uniform(0.75, 0.95, 3)
    blurred = Image.fromarray(lit.astype(np.uint8)).filter(ImageFilter.GaussianBlur(1))
    noise = 4 * rng.standard_normal((*light.shape, 1), np.float32)
    return Image.fromarray(np.clip(blurred + noise, 0, 255).astype(np.uint8))


def photo(drawing, rng):
    side = rng.uniform(400, 950)
    corner = rng.uniform(100, [WIDTH - 100 - side, HEIGHT - 100 - side])
    pen = round(side * np.exp(rng.uniform(np.log(0.005), np.log(0.035))))
    sheet = page(drawing, pen, INKS[rng.integers(len(INKS))], side, corner)
    for speck in rng.uniform(0, sheet.size, (20, 2)).tolist():
        ImageDraw.Draw(sheet).circle(speck, rng.uniform(0.5, 3), (60, 50, 40))
    return badly_lit(on_a_desk(sheet, rng) if rng.random() < 0.5 else sheet, rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("data")
    parser.add_argument("--every", type=int, default=1, help="take every Nth drawing")
    options = parser.parse_args()
    trained, rng = models.load(options.checkpoint), np.random.default_rng(0)
    data = datasets.load(options.data, classes=trained.classes)
    _, held = data.train.hold_out(trained.recipe.validation, trained.seed)
    held = held.take(range(0, len(held), options.every))
    strokes = photos = refused = 0
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "photo.jpg")
        for drawing, label in zip(held.items, held.labels, strict=True):
            photo(drawing, rng).save(file, quality=80)
            strokes += models.predict(trained, drawing).label == label
            try:
                photos += models.predict(trained, file).label == label
            except ValueError:
                refused += 1
    print(f"Of {len(held)} validation drawings, right from strokes: {strokes / len(held):.1%}")
    print(f"From simulated photos: {photos / len(held):.1%}, with {refused} refused")


if __name__ == "__main__":
    main()
