"""Replacing a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A new file to read and write, which takes the place of `path` if the block succeeds."""
    target = os.path.realpath(path)  # A link goes on pointing at the result.
    partial = os.path.join(os.path.dirname(target), f".octvox-{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "x+b") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, partial):
            raise
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(partial)
