"""Neighbour searches, each with its index built in the call.

They return squared distances, or plain ones where that is what the library gives, and rows.
"""

import numpy as np

import octvox
from benchmarks.peers import library, open3d_cloud, single


def _plain(points, queries):
    rows = np.ascontiguousarray(points)
    return rows, rows if queries is points else np.ascontiguousarray(queries)


def flannrust(points, queries, k, radius=None):
    points, queries = _plain(points, queries)
    threads = octvox.get_num_threads()
    tree = library("flannrust").KDTree(points, leaf_size=16, threads=threads)
    if radius is None:
        return tree.query(queries, k, workers=threads)
    return tree.query(queries, k, r=radius * radius, workers=threads)


def pykdtree(points, queries, k, radius=None):
    points, queries = _plain(points, queries)
    tree = library("pykdtree.kdtree").KDTree(points)
    return tree.query(queries, k, distance_upper_bound=radius, sqr_dists=True)


def napf(points, queries, k, radius=None):
    points, queries = _plain(points, queries)
    tree = library("napf").KDT(points, leaf_size=16, nthread=octvox.get_num_threads())
    if radius is None:
        return tree.knn_search(queries, k)
    return tree.rknn_search(queries, radius * radius, k)[::-1]


def oxvox(points, queries, k, radius=1e18):
    rows = single(points, points[0])
    search = library("oxvox.nns").OxVoxNNS(rows, radius, method="kdtree")
    wanted = rows if queries is points else single(queries, points[0])
    indices, distances = search.find_neighbours(wanted, k, num_threads=octvox.get_num_threads())
    return distances, indices


def open3d(points, queries, k, radius=None):
    core = library("open3d").core
    points, queries = map(core.Tensor.from_numpy, _plain(points, queries))
    search = core.nns.NearestNeighborSearch(points)
    if radius is None:
        search.knn_index()
        indices, squared = search.knn_search(queries, k)
    else:
        search.hybrid_index(radius)
        indices, squared, _ = search.hybrid_search(queries, radius, k)
    return squared.numpy(), indices.numpy()


def small_gicp_normals(points, k):
    small_gicp, threads = library("small_gicp"), octvox.get_num_threads()
    # Its covariances cancel at survey coordinates.
    cloud = small_gicp.PointCloud(points if points.dtype == np.float32 else points - points[0])
    small_gicp.estimate_normals(cloud, small_gicp.KdTree(cloud, threads), k, threads)
    return cloud.normals()[:, :3]


def open3d_normals(points, k):
    cloud = open3d_cloud(points if points.dtype == np.float32 else points - points[0])
    cloud.estimate_normals(library("open3d").geometry.KDTreeSearchParamKNN(k))
    return np.asarray(cloud.normals)
