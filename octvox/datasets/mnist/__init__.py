"""3D MNIST (D. de la Iglesia Castro): its files, and the recipe that makes them from MNIST."""

from octvox.datasets.mnist.clouds import (
    digit_grid,
    image_to_cloud,
    to_cubes,
    to_vector,
    turned_twin,
)
from octvox.datasets.mnist.idx import read_digits, read_idx
from octvox.datasets.mnist.kaggle import (
    Digit,
    Vectors,
    read_clouds,
    read_vectors,
    write_clouds,
    write_vectors,
)
from octvox.datasets.mnist.rebuild import generate, rebuild_vectors

__all__ = [
    "Digit",
    "Vectors",
    "digit_grid",
    "generate",
    "image_to_cloud",
    "read_clouds",
    "read_digits",
    "read_idx",
    "read_vectors",
    "rebuild_vectors",
    "to_cubes",
    "to_vector",
    "turned_twin",
    "write_clouds",
    "write_vectors",
]
