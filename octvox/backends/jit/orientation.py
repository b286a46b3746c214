"""Areas and volumes whose signs are exact, by the method that csrc/rules/orientation.hpp has."""

import numpy as np

from octvox.backends.jit.compile import kernel
from octvox.backends.kernels import Array, Triple

type Pair = tuple[float, float]


@kernel
def place(value: float, axes: Array, a: int) -> float:
    """A value in units of cells, as LatticeAxis::place gives it."""
    quotient = (value - axes[a, 0]) / axes[a, 1]
    if axes[a, 3] <= value <= axes[a, 4]:
        quotient = max(min(quotient, axes[a, 2] + axes[a, 5]), axes[a, 2])
    return float(np.copysign(2.0**-200, quotient) if 0 < abs(quotient) < 2.0**-200 else quotient)


@kernel
def signed_area(a: Pair, b: Pair, c: Pair) -> float:
    left, right = (b[0] - a[0]) * (c[1] - a[1]), (b[1] - a[1]) * (c[0] - a[0])
    if abs(left - right) >= 2.0**-14 * (abs(left) + abs(right)):
        return left - right
    return _exact_area(a, b, c)


@kernel
def signed_volume(a: Triple, b: Triple, c: Triple, d: Triple) -> float:
    volume = size = 0.0
    for w, u, v in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        left, right = (b[u] - a[u]) * (c[v] - a[v]), (b[v] - a[v]) * (c[u] - a[u])
        volume += (left - right) * (d[w] - a[w])
        size += (abs(left) + abs(right)) * abs(d[w] - a[w])
    return volume if abs(volume) >= 2.0**-48 * size else _exact_volume(a, b, c, d)


@kernel
def _exact_area(a: Pair, b: Pair, c: Pair) -> float:
    parts = np.empty(16)
    count = _add_product(parts, 0, _sum(b[0], -a[0]), _sum(c[1], -a[1]))
    count = _add_product(parts, count, _sum(a[1], -b[1]), _sum(c[0], -a[0]))
    return float(parts[:count].sum())


@kernel
def _exact_volume(a: Triple, b: Triple, c: Triple, d: Triple) -> float:
    parts, count = np.empty(192), 0
    for w, u, v in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        height = _sum(d[w], -a[w])
        left = _sum(b[u], -a[u]), _sum(c[v], -a[v])
        right = _sum(a[v], -b[v]), _sum(c[u], -a[u])
        for first, second in (left, right):
            for x in first:
                for y in second:
                    count = _add_product(parts, count, _product(x, y), height)
    return float(parts[:count].sum())


@kernel
def _add_product(parts: Array, count: int, first: Pair, second: Pair) -> int:
    for x in first:
        for y in second:
            rounded, lost = _product(x, y)
            count = _add(parts, _add(parts, count, lost), rounded)
    return count


@kernel
def _add(parts: Array, count: int, term: float) -> int:
    if term == 0:
        return count
    kept = 0
    for i in range(count):
        term, parts[kept] = _sum(term, parts[i])
        kept += parts[kept] != 0
    parts[kept] = term
    return kept + (term != 0)


@kernel
def _sum(a: float, b: float) -> Pair:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@kernel
def _product(a: float, b: float) -> Pair:
    """Dekker's: the halves of two floats multiply without rounding."""
    (a0, a1), (b0, b1) = _halves(a), _halves(b)
    return a * b, a1 * b1 - (((a * b - a0 * b0) - a1 * b0) - a0 * b1)


@kernel
def _halves(value: float) -> Pair:
    scaled = (2.0**27 + 1) * value
    high = scaled - (scaled - value)
    return high, value - high
