"""Clouds that are hard on a spatial order, each in both precisions."""

import numpy as np
import pytest
from hypothesis import strategies as st


def _tiny_or_huge(real, sign):
    """Squares then leave the normal range of the precision."""
    return 10.0 ** (sign * (20 if real == np.float32 else 160))


def _with_gaps(rng, n, _):
    points = rng.normal(size=(n, 3))
    points[rng.integers(0, n, n // 4), rng.integers(0, 3, n // 4)] = rng.choice(
        [np.nan, np.inf, -np.inf], n // 4
    )
    return points


def _sphere(rng, n, _):
    """Seen from the middle, which is row 0, every distance is within rounding of a tie."""
    points = rng.normal(size=(n, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points[0] = 0
    return points


def _strays(rng, n, _):
    points = rng.random((n, 3))
    points[[n // 2, n // 3]] = (1e12, 0, 0), (0, -1e6, 3)
    return points


KINDS = {
    "blob": lambda rng, n, _: rng.normal(size=(n, 3)),
    "lattice": lambda rng, n, _: rng.integers(-6, 6, (n, 3)),
    "few places": lambda rng, n, _: rng.normal(size=(5, 3))[rng.integers(0, 5, n)],
    "one place": lambda rng, n, _: np.full((n, 3), 0.1),
    "line": lambda rng, n, _: rng.random((n, 1)) * (1, 2, -1),
    "sphere": _sphere,
    "strays": _strays,
    "gaps": _with_gaps,
    "nested": lambda rng, n, _: rng.normal(size=(n, 3)) * 2.0 ** rng.integers(-50, 9, (n, 1)),
    "survey": lambda rng, n, _: rng.random((n, 3)).round(2) * 20 + (5e5, 5.4e6, 300),
    "tiny": lambda rng, n, real: rng.normal(size=(n, 3)) * _tiny_or_huge(real, -1),
    "huge": lambda rng, n, real: rng.normal(size=(n, 3)) * _tiny_or_huge(real, 0.96),
}

every_kind = pytest.mark.parametrize("kind", KINDS)
both_precisions = pytest.mark.parametrize("real", [np.float32, np.float64], ids=["f32", "f64"])


def make(kind, rows, real=np.float64, seed=0):
    return KINDS[kind](np.random.default_rng(seed), rows, real).astype(real)


@st.composite
def small_clouds(draw, most=120):
    """Of any kind, or of a few awkward values."""
    real = draw(st.sampled_from([np.float32, np.float64]))
    if draw(st.booleans()):
        kind, rows = draw(st.sampled_from(list(KINDS))), draw(st.integers(1, most))
        return make(kind, rows, real, draw(st.integers(0, 99)))
    value = st.sampled_from([0.0, -0.0, 1.0, -1.0, 0.1, 3.0, 1e-30, 1e30, np.nan, np.inf])
    return np.array(draw(st.lists(st.tuples(value, value, value), max_size=40)), real).reshape(
        -1, 3
    )
