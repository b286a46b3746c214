"""Changing an array's type with no loss."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def cast_exactly(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any] | None:
    """The values in another type, or None if any would change."""
    with np.errstate(over="ignore", invalid="ignore"):
        cast = values.astype(dtype, copy=False)
        if cast is values:
            return values
        # Either test alone would miss something: a wrapped sign, or a large integer rounded.
        is_same = (cast == values) & (cast.astype(values.dtype) == values)
    return cast if (is_same | (np.isnan(cast) & np.isnan(values))).all() else None
