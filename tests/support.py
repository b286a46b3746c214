"""What the tests and the benchmarks both need to know about this machine."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import octvox
from octvox.backends.compiled import import_compiled

ROOT = Path(__file__).parent.parent


def data_file(name):
    """A file under OCTVOX_DATA. Skips the test if it is not there."""
    folder = os.environ.get("OCTVOX_DATA")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip("needs real data under OCTVOX_DATA")
    return Path(folder) / name


def compiled(name):
    """A compiled module. Its absence fails the test if this machine could have built it."""
    try:
        return import_compiled(name)
    except ImportError as error:
        expected = (
            shutil.which(os.environ.get("CXX", "c++"))
            and {
                "_native": True,
                "_cuda": shutil.which("nvcc") and os.environ.get("OCTVOX_CUDA") != "OFF",
                "_checking": os.environ.get("OCTVOX_CHECKING") == "ON",
            }[name]
        )
        if expected:
            pytest.fail(f"octvox.{name} should have been built here: {error}")
        pytest.skip(f"octvox.{name} was not built")


def run_python(code, *, check=True, cwd=ROOT, timeout=300, **environment):
    """Run code in a new interpreter, with extra environment variables."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=timeout,
        cwd=cwd,
        env=os.environ | environment,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def gpu_library(name):
    if "cuda" not in octvox.available_backends():
        pytest.skip("needs a GPU")
    return pytest.importorskip(name)
