"""Reading pictures back."""

import numpy as np

import octvox

RED, GREEN, BLUE = np.eye(3, dtype=np.uint8) * 255
FROM_ABOVE = {"azimuth": -90, "elevation": 90}  # x runs right and y up.


def grid_of(cells, colors=None, **options):
    """Unit voxels, with a point in each of the cells."""
    features = {} if colors is None else {"rgb": np.array(colors)}
    return octvox.voxelize(np.add(cells, 0.5), voxel_size=1, features=features, **options)


def images_in(figure):
    return [np.asarray(image.get_array()) for axes in figure.axes for image in axes.images]


def words_in(figure):
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    return [text.get_text() for text in texts]


def is_drawn(image):
    return image.min(axis=-1) < 250


def is_hue(image, color):
    """Shaded or not."""
    return (image[..., color > 0].min(axis=-1) > 60) & (image[..., color == 0].max(axis=-1) < 20)


def middle_of(mask):
    """Right and up, from the middle of the image."""
    rows, columns = np.nonzero(mask)
    return columns.mean() - mask.shape[1] / 2, mask.shape[0] / 2 - rows.mean()


def sides_of(mask):
    rows, columns = np.nonzero(mask)
    return np.ptp(columns) + 1, np.ptp(rows) + 1
