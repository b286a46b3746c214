"""Arrays set aside in a temporary file, which has no name and goes when the last of them does."""

import math
import os
import tempfile
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray


class SpillFile:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def keep(self, array: NDArray[Any]) -> Spilled:
        try:
            start = self.file.seek(0, 2)
            self.file.write(np.ascontiguousarray(array).data)
            self.file.flush()
        except OSError as error:
            mend = "; set TMPDIR to a folder with room for the partial results"
            raise OSError(error.errno, f"{error.strerror}{mend}", tempfile.gettempdir()) from error
        return Spilled(self, start, array.shape, array.dtype)


class Spilled:
    """Read a slice at a time, since a memory map would count as the process's own memory."""

    def __init__(
        self, owner: SpillFile, start: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> None:
        self._owner, self._start, self._shape, self._dtype = owner, start, shape, dtype
        self._row_bytes = math.prod(shape[1:]) * dtype.itemsize
        self.nbytes = shape[0] * self._row_bytes

    def __len__(self) -> int:
        return self._shape[0]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(len(self))
        values = np.empty((stop - start, *self._shape[1:]), self._dtype)
        if values.size:
            place = self._start + start * self._row_bytes
            os.preadv(self._owner.file.fileno(), [values.data], place)
        return values

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)
