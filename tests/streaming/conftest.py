import pytest

from octvox.streaming import ranges, store


@pytest.fixture
def little_memory(monkeypatch):
    """So that a few thousand points are cut into ranges, spilled, and merged on disk."""
    monkeypatch.setattr(ranges, "RANGE_BYTES", 60_000)
    monkeypatch.setattr(store, "MEMORY_BYTES", 40_000)
