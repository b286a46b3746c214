"""Exact neighbours, and the normals fitted to them."""

from octvox.neighbours.functions import ball_query, ball_query_all, estimate_normals, knn
from octvox.neighbours.search import SearchTree

__all__ = ["SearchTree", "ball_query", "ball_query_all", "estimate_normals", "knn"]
