import tracemalloc

import pytest

import octvox
from octvox.io import rows
from tests.support import compiled


@pytest.fixture
def read(tmp_path):
    """Read bytes as a file of that name."""

    def read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return octvox.read(tmp_path / name, **options)

    return read


@pytest.fixture
def refusals(read, rng):
    """Read copies of a file, each with a byte changed or its end cut off, and count the errors."""

    def refusals(name, data, copies):
        refused = 0
        for place in rng.integers(len(data), size=copies):
            byte = bytes([rng.choice([0, 255, ord("9"), rng.integers(256)])])
            rest = byte + data[place + 1 :] if rng.random() < 0.8 else b""
            try:
                found = read(name, data[:place] + rest)
                assert (found.coords if name.endswith(".binvox") else found.points).shape[1] == 3
            except ValueError:
                refused += 1
        return refused

    return refusals


@pytest.fixture
def little_memory():
    """Fail the test if it ever holds much, even untouched."""
    tracemalloc.start()
    yield
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30_000_000


@pytest.fixture(params=["compiled", "python"])
def route(request, monkeypatch):
    if request.param == "compiled":
        compiled("_native")
    else:
        monkeypatch.setattr(rows, "compiled_parser", lambda: None)
