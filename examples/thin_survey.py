"""An aerial survey, thinned to a measured point for each voxel, with its voxel's commonest class.

python examples/thin_survey.py survey.laz thin.laz 1.0
"""

import sys
from dataclasses import replace

import octvox


def thin(survey: octvox.PointCloud, spacing: float) -> octvox.PointCloud:
    classes = {"classification": survey.features["classification"]}
    grid = octvox.voxelize(survey.points, voxel_size=spacing, features=classes, reduce="mode")
    # A real row keeps its time and return number, of which a mean would make no sense.
    kept = survey.take(grid.representatives(survey.points))
    return replace(kept, features=kept.features | {**grid.features, "merged": grid.counts})


if __name__ == "__main__":
    source, target, spacing = sys.argv[1:]
    survey = octvox.read(source)
    thinned = thin(survey, float(spacing))
    octvox.write(target, thinned)  # In the survey's coordinate system.
    print(f"{len(survey):,} points became {len(thinned):,}")
