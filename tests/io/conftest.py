import pytest

import octvox


@pytest.fixture
def read(tmp_path):
    """Read bytes as a file of that name."""

    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return octvox.read(tmp_path / name)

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
                assert read(name, data[:place] + rest).points.shape[1] == 3
            except ValueError:
                refused += 1
        return refused

    return refusals
