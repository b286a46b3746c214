"""ShapeNet's chairs (Chang and others) with four parts, as .npz files of `pcs` and `part_masks`."""

from pathlib import Path

import numpy as np

from octvox.datasets.dataset import LABEL, Dataset, Split
from octvox.datasets.folders import shape_files
from octvox.datasets.shapes import CHAIR_PARTS
from octvox.io import PointCloud
from octvox.io.npz import read_arrays
from octvox.io.reading import naming


def load_chairs(folder: Path) -> Dataset | None:
    """Of the train, test and val files, the first that is there trains and the next tests."""
    files = [
        file
        for split in ("train", "test", "val")
        for file in shape_files(folder)
        if file.name.lower() in (f"{split}_data_small.npz", f"{split}_data.npz")
    ]
    if not files:
        return None
    if len(files) == 1:
        raise ValueError(f"{folder} has {files[0].name}, but the chairs need a second file to test")
    if len({file.name.lower().partition("_")[0] for file in files}) < len(files):
        raise ValueError(f"{folder} has both the small and the full chairs; keep them apart")
    return Dataset("ShapeNet chairs", CHAIR_PARTS, _split(files[0]), _split(files[1]))


def _split(file: Path) -> Split:
    with naming(file):
        arrays = read_arrays(str(file))
        if missing := {"pcs", "part_masks"} - set(arrays):
            raise ValueError(f"it has no plain array named {min(missing)}")
        points, parts = arrays["pcs"], arrays["part_masks"]
        if parts.ndim != 2 or points.shape != (*parts.shape, 3) or points.dtype.kind != "f":
            raise ValueError(
                "pcs must be (N, P, 3) floats and part_masks (N, P), "
                f"not {points.shape} {points.dtype} and {parts.shape}"
            )
        if not np.isin(parts, range(len(CHAIR_PARTS))).all():
            raise ValueError(f"part_masks must hold only 0 to {len(CHAIR_PARTS) - 1}")
        chairs = [
            PointCloud(cloud, features={LABEL: labels})
            for cloud, labels in zip(points, parts.astype(np.int32), strict=True)
        ]
        names = arrays.get("model_names", np.arange(len(chairs)))
        return Split(chairs, None, names.ravel().astype(str).tolist())
