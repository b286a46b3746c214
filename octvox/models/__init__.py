"""Models that learn from voxels and octrees, with one loop, one evaluation and one checkpoint."""

try:
    import equinox  # noqa: F401
    import optax  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"models need JAX, Optax and Equinox ({error}); install octvox's models extra"
    ) from error

from octvox.models.registry import MODELS

__all__ = ["MODELS"]
