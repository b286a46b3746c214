"""OctNet (Riegler, Ulusoy and Geiger, 2017): networks on grids of shallow octrees."""

from octvox.models.octnet.classifier import OctNet
from octvox.models.octnet.convolution import convolve
from octvox.models.octnet.grid import shallow_octrees
from octvox.models.octnet.leaves import Leaves
from octvox.models.octnet.pooling import pool, unpool
from octvox.models.octnet.segmenter import OctUNet

__all__ = ["Leaves", "OctNet", "OctUNet", "convolve", "pool", "shallow_octrees", "unpool"]
