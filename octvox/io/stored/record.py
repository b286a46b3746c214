"""A stored file as plain attributes and arrays, which are checked as they are taken."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.backends.arrays import on_host
from octvox.io.feature_names import FEATURE_PREFIX, feature_name, member_name
from octvox.io.hdf5 import FORMAT_ATTRIBUTE, opened, plain_dataset
from octvox.version import __version__

FORMAT = 1
REALS = ("float32", "float64")


class Record(NamedTuple):
    attributes: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def of(
        cls, attributes: dict[str, Any], arrays: Mapping[str, Any], features: Mapping[str, Any]
    ) -> Record:
        """From arrays of any library. Those that are None are left out."""
        named = {name: values for name, values in arrays.items() if values is not None}
        named |= {member_name(name): values for name, values in features.items()}
        return cls(attributes, {name: on_host(values) for name, values in named.items()})

    def word(self, name: str, choices: Sequence[str]) -> str:
        value = self.attributes.get(name)
        word = value.decode("ascii", "replace") if isinstance(value, bytes) else value
        if not isinstance(word, str) or word not in choices:
            raise ValueError(f"its {name!r} must be one of {choices}, not {value!r}")
        return word

    def numbers(self, name: str, dtype: type, shape: tuple[int, ...] = ()) -> Any:
        """As Python's own numbers."""
        values = np.asarray(self.attributes.get(name))
        if values.shape != shape or not np.can_cast(values.dtype, dtype):
            raise ValueError(
                f"its {name!r} must be {dtype.__name__} of shape {shape}, not {values}"
            )
        return values.astype(dtype).tolist()

    def array(self, name: str, dtypes: Sequence[str], *shape: int | None) -> NDArray[Any]:
        """None stands for any length."""
        if (values := self.arrays.get(name)) is None:
            raise ValueError(f"it has no {name!r}")
        sizes = zip(shape, values.shape, strict=False)
        fits = values.ndim == len(shape) and all(want in (None, has) for want, has in sizes)
        if values.dtype.name not in dtypes or not fits:
            wanted = f"{' or '.join(dtypes)} {shape}".replace("None", "N")
            raise ValueError(f"its {name!r} must be {wanted}, not {values.dtype} {values.shape}")
        return values

    def means(self, rows: int) -> tuple[NDArray[Any] | None, ...]:
        """Centroids, normals and coherence."""
        has_normals = "normals" in self.arrays or "coherence" in self.arrays
        return (
            self.array("centroids", REALS, rows, 3) if "centroids" in self.arrays else None,
            self.array("normals", REALS, rows, 3) if has_normals else None,
            self.array("coherence", REALS, rows) if has_normals else None,
        )

    def features(self, rows: int) -> dict[str, NDArray[Any]]:
        features = {}
        for stored, values in self.arrays.items():
            if stored.startswith(FEATURE_PREFIX):
                name = feature_name(stored)
                if values.shape[:1] != (rows,) or values.dtype.kind not in "biuf":
                    raise ValueError(
                        f"its feature {name!r} must be {rows} rows of real numbers, "
                        f"not {values.dtype} {values.shape}"
                    )
                features[name] = values
        return features


def read_record(path: str) -> Record:
    with opened(path) as root:
        if FORMAT_ATTRIBUTE not in root.attrs:
            raise ValueError("it is not from octvox.save; for a cloud, use octvox.read")
        record = Record(dict(root.attrs), {})
        if (version := record.numbers(FORMAT_ATTRIBUTE, np.int64)) != FORMAT:
            raise ValueError(f"it has format {version}, and octvox {__version__} reads {FORMAT}")
        for name in root:
            values = np.asarray(plain_dataset(root, name)[()])
            record.arrays[name] = values.astype(values.dtype.newbyteorder("="), copy=False)
    return record
