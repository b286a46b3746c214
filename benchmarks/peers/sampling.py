"""Farthest-point samplers. `height` is that of their k-d tree, which a user has to tune."""

import numpy as np

import octvox
from benchmarks.peers import library, open3d_cloud, single


def fpsample(points, k, height):
    sample = library("fpsample").bucket_fps_kdline_sampling
    return sample(single(points, points[0]), k, height, start_idx=0)


def fpsample_batch(clouds, k, height):
    """A height of 0 is its plain method, with no tree."""
    if height == 0:
        return np.stack([library("fpsample").fps_sampling(cloud, k, 0) for cloud in clouds])
    return np.stack([fpsample(cloud, k, height) for cloud in clouds])


def open3d(points, k):
    """It gives points instead of rows."""
    return np.asarray(open3d_cloud(points).farthest_point_down_sample(k).points)


def quickfps(points, k, height):
    torch = library("torch")
    torch.set_num_threads(octvox.get_num_threads())
    tensor = torch.from_numpy(single(points, points[0]))
    return library("torch_quickfps").sample_idx(tensor, k, height, 0).numpy()
