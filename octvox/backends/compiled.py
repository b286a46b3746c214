"""Finding the compiled modules, and calling their kernels."""

import functools
import importlib
import importlib.util
import pkgutil
import sys
from types import ModuleType
from typing import Any

from octvox.version import __version__


def import_compiled(name: str) -> ModuleType:
    """Import octvox.<name>, or raise ImportError."""
    if importlib.util.find_spec(f"octvox.{name}") is None:
        # Python run from a checkout finds its sources first. The modules are in the installed copy.
        package = sys.modules["octvox"]
        package.__path__ = pkgutil.extend_path(package.__path__, "octvox")
    module = importlib.import_module(f"octvox.{name}")
    if module.__version__ != __version__:
        raise ImportError(f"{module.__file__} is from octvox {module.__version__}")
    return module


class CompiledBackend:
    """A compiled module has the kernels of a Backend, each with a context as its first argument."""

    def __init__(self, kernels: ModuleType) -> None:
        self._kernels = kernels

    def __getattr__(self, kernel: str) -> Any:
        return functools.partial(getattr(self._kernels, kernel), self._context())

    def _context(self) -> object:
        raise NotImplementedError
