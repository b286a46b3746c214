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
def damaged(rng):
    """Copies of a file, each with one byte changed or its end cut off."""

    def damaged(data, copies):
        for place in rng.integers(len(data), size=copies):
            byte = bytes([rng.choice([0, 255, ord("9"), rng.integers(256)])])
            yield data[:place] + (byte + data[place + 1 :] if rng.random() < 0.8 else b"")

    return damaged
