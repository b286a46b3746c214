"""The 500 aerial LiDAR objects from DALES Objects (Singer and others), in files 000 to 499."""

import re
from pathlib import Path

from octvox.datasets.dataset import Dataset
from octvox.datasets.files import dataset_of_files
from octvox.datasets.folders import shape_files

# A hundred files each, in this order.
_CLASSES = ("building", "car", "fence", "pole", "tree")


def load_lidar_objects(folder: Path) -> Dataset | None:
    numbered = [file for file in shape_files(folder) if re.fullmatch("[0-9]{3}", file.stem)]
    # Any other numbered files would get labels that mean nothing.
    if {int(file.stem[0]) for file in numbered} != set(range(len(_CLASSES))):
        return None
    files = {
        name: [file for file in numbered if int(file.stem[0]) == hundred]
        for hundred, name in enumerate(_CLASSES)
    }
    return dataset_of_files("LiDAR objects", folder, files, {})
