"""The .npz files that the commands write."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import numpy as np


def check_name(path: str | None) -> None:
    if path is not None and not path.lower().endswith(".npz"):
        raise ValueError(f"the output's name must end in .npz, not {path!r}")


def write_npz(path: str, arrays: Mapping[str, Any], features: Mapping[str, Any]) -> None:
    """Arrays that are None are left out."""
    named = {name: values for name, values in arrays.items() if values is not None}
    # A name with a slash could point outside the folder that the archive is unpacked in.
    named |= {f"feature_{quote(name, safe=' ')}": values for name, values in features.items()}

    # Written beside the target and renamed, so that a failure leaves an earlier file whole.
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "xb") as file:
            np.savez(file, **named)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(partial)
