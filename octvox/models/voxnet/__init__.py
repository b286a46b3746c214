"""VoxNet (Maturana and Scherer, 2015)."""

from octvox.models.voxnet.model import VoxNet

__all__ = ["VoxNet"]
