"""Writing the points that a model has labelled."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import octvox
from octvox.cli.output import check_output, is_las, refuse_an_input
from octvox.cli.runs import is_folder

if TYPE_CHECKING:
    from octvox.models import Prediction

_WITHOUT_ATTRIBUTES = (".binvox", ".obj", ".off", ".stl")


def outputs_of(output: str | None, files: Sequence[str]) -> list[str | None]:
    """One for each file, checked before the work. In a folder, a file keeps its stem."""
    if output is None:
        return [None] * len(files)
    if not is_folder(output):
        if len(files) > 1:
            raise ValueError(f"for several files, -o must be a folder, as in {Path(output).stem}/")
        if output.lower().endswith(_WITHOUT_ATTRIBUTES):
            raise ValueError(f"{output} could not hold the labels; write .ply, .laz or .csv")
        check_output(output, files, stores=False)
        return [output]

    names = [Path(file).name if is_las(file) else f"{Path(file).stem}.ply" for file in files]
    [(name, count)] = Counter(name.lower() for name in names).most_common(1)
    if count > 1:
        raise ValueError(f"{count} of the files would be written to {Path(output, name)}")
    paths = [str(Path(output, name)) for name in names]
    for path in filter(lambda path: Path(path).exists(), paths):
        refuse_an_input(path, files)
    Path(output).mkdir(parents=True, exist_ok=True)
    return [*paths]


def write_labelled(path: str, cloud: octvox.PointCloud, found: Prediction) -> None:
    """An attribute that the new ones would hide is kept, as `original_label` for instance."""
    features = dict(cloud.features)
    new = {"label": found.label.astype(np.int32), "confidence": found.confidence}
    for name in filter(cloud.features.__contains__, new):
        kept = name
        while kept in features:
            kept = f"original_{kept}"
        features[kept] = features[name]
    faces = cloud.faces if path.lower().endswith((".ply", ".npz")) else None
    octvox.write(path, dataclasses.replace(cloud, features=features | new, faces=faces))
