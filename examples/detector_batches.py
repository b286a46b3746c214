"""LiDAR sweeps as PointPillars' batches, made by the forked workers of a PyTorch data loader.

python examples/detector_batches.py sweeps/*.bin
"""

import sys

import numpy as np
import torch
from torch.utils.data import DataLoader

import octvox

PILLAR = 0.16, 0.16, 4
RANGE = 0, -39.68, -3, 69.12, 39.68, 1


def batch_of(paths: list[str]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    sweeps = map(octvox.read, paths)
    rows = [torch.from_numpy(np.column_stack([s.points, s.features["intensity"]])) for s in sweeps]
    pillars = octvox.hard_voxelize_batch(rows, PILLAR, RANGE, max_points=32, max_voxels=16_000)
    return pillars.voxels, pillars.coords, pillars.counts


def one_thread_each(worker: int) -> None:
    octvox.set_num_threads(1)


if __name__ == "__main__":
    loader = DataLoader(
        sys.argv[1:],
        batch_size=2,
        collate_fn=batch_of,
        num_workers=2,
        worker_init_fn=one_thread_each,
        multiprocessing_context="fork",
    )
    for voxels, coords, counts in loader:
        print(f"{coords[-1, 0] + 1} sweeps: {len(voxels):,} pillars of {counts.sum():,} points")
