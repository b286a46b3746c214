"""The parts of the `tests/gpu` command, which uses only the standard library."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
