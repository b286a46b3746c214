"""Which back end runs, and what happens when one is missing."""

import shutil
import sys

import pytest

import octvox
from octvox.backends import choose_backend
from tests.support import ROOT, compiled, run_python


def test_the_default_is_native_unless_the_environment_says(monkeypatch):
    compiled("_native")
    monkeypatch.delenv("OCTVOX_BACKEND", raising=False)
    assert choose_backend(None).name == "native"
    monkeypatch.setenv("OCTVOX_BACKEND", "numba")
    assert (choose_backend(None).name, choose_backend("native").name) == ("numba", "native")
    monkeypatch.setenv("OCTVOX_BACKEND", "fast")
    with pytest.raises(ValueError, match="OCTVOX_BACKEND must be"):
        octvox.voxelize([(0, 0, 0)], 1)


def test_without_a_gpu_cuda_says_so():
    if compiled("_cuda").device_count() > 0:
        pytest.skip("there is a GPU")
    assert octvox.available_backends() == ["native", "numba"]
    with pytest.raises(RuntimeError, match="no GPU"):
        octvox.voxelize([(0, 0, 0)], 1, backend="cuda")


def test_without_the_native_module_numba_runs_with_one_warning():
    done = run_python("""
        import sys, warnings
        sys.modules["octvox._native"] = None
        warnings.simplefilter("always")
        import octvox
        assert "native" not in octvox.available_backends()
        for _ in range(2):
            assert octvox.voxelize([(0, 0, 0), (1, 1, 1)], 2).counts.tolist() == [1, 1]
        try:
            octvox.voxelize([(0, 0, 0)], 2, backend="native")
        except ImportError as error:
            print(error)
    """)
    assert done.stderr.count("octvox is using its slower numba back end") == 1
    assert "reinstall octvox with GCC or Clang" in done.stdout


def test_nothing_heavy_is_imported():
    compiled("_native")
    done = run_python("""
        import sys, octvox
        octvox.voxelize([(0, 0, 0)], 1)
        print(*{"numba", "laspy", "h5py", "cupy", "torch", "jax", "octvox.io"} & set(sys.modules))
    """)
    assert done.stdout.split() == []


def copy_of_sources(folder):
    ignored = shutil.ignore_patterns("__pycache__", "*.so")
    return shutil.copytree(ROOT / "octvox", folder / "octvox", ignore=ignored)


# An editable install redirects imports ahead of the path, which these tests must not have.
PLAIN_IMPORTS = """
        import sys
        sys.meta_path[:] = [f for f in sys.meta_path if "ScikitBuild" not in type(f).__name__]
"""


def test_a_checkout_finds_the_installed_native_module(tmp_path):
    installed = copy_of_sources(tmp_path / "site")
    shutil.copy(compiled("_native").__file__, installed)
    checkout = copy_of_sources(tmp_path / "checkout")
    code = f"""{PLAIN_IMPORTS}
        sys.path.insert(1, {str(installed.parent)!r})
        import octvox
        octvox.voxelize([(0, 0, 0)], 1, backend="native")
        print(octvox.__file__, octvox._native.__file__)
    """
    package, module = run_python(code, cwd=checkout.parent).stdout.split()
    assert package.startswith(str(checkout))
    assert module.startswith(str(installed))


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/null")
def test_numba_works_with_nowhere_to_cache(tmp_path):
    package = copy_of_sources(tmp_path)
    # A file where the folder would go stops even root.
    (package / "backends" / "jit" / "__pycache__").touch()
    code = f"""{PLAIN_IMPORTS}
        import octvox
        from octvox.backends.jit.cells import find_cells
        print(octvox.voxelize([(0, 0, 0), (1, 1, 1)], 2, backend="numba").counts)
        print(find_cells.stats.cache_path)
    """
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], "/dev/null/none")
    assert run_python(code, cwd=tmp_path, **nowhere).stdout.splitlines() == ["[1 1]", "None"]
