"""Arguments that hold many clouds: a (B, N, 3) array, or a list of clouds of any sizes."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from octvox.backends.arrays import Home, home_of, join
from octvox.backends.kernels import Array, Backend
from octvox.checks import as_numbers, as_reals, as_vectors

type Form = Literal["one", "stacked", "list"]


class Layout(NamedTuple):
    """The form in which the caller gave some clouds, and in which results go back."""

    form: Form
    rows: list[int]
    stacked_rows: int = 0  # The N of (B, N, 3), which B = 0 would lose.

    def arrange(
        self, parts: list[tuple[slice, Array]], columns: int, dtype: type, home: Home
    ) -> Any:
        """From stretches of the clouds, each with a flat array of its results.

        `dtype` serves if there are no clouds. In a list, each cloud keeps its own.
        """
        if self.form == "list":
            return [
                home.give(flat[first * columns : end * columns].reshape(end - first, columns))
                for clouds, flat in parts
                for first, end in spans(self.rows[clouds])
            ]
        shape = self.rows if self.form == "one" else [len(self.rows), self.stacked_rows]
        return home.give(join([flat for _, flat in parts], dtype).reshape(*shape, columns))


def spans(sizes: Sequence[int]) -> list[tuple[int, int]]:
    """Where each part begins and ends, when they are laid one after another."""
    return list(itertools.pairwise(itertools.accumulate(sizes, initial=0)))


def home_of_batch(clouds: Any) -> Home:
    return home_of(clouds[0] if isinstance(clouds, list | tuple) and clouds else clouds)


def split_clouds(values: Any, name: str, backend: Backend) -> tuple[list[Array] | Array, Layout]:
    """The clouds of an argument that may hold one or many. A stack of them stays one array."""
    if _is_list_of_clouds(values):
        clouds = for_each_cloud(len(values), lambda i: backend.adopt(as_vectors(values[i], name)))
        return clouds, Layout("list", [len(cloud) for cloud in clouds])
    is_empty_list = isinstance(values, list | tuple) and not values
    array: Array = values if is_empty_list else as_numbers(values, name)
    if is_empty_list or array.ndim < 3:
        cloud = backend.adopt(as_vectors(array, name))
        return [cloud], Layout("one", [len(cloud)])
    if array.shape[2:] != (3,):
        mend = f"; try {name}[..., :3]" if array.shape[-1] > 3 else ""
        mend = f"; try {name}.swapaxes(1, 2)" if array.shape[1:-1] == (3,) else mend
        raise ValueError(f"{name} must have shape (N, 3) or (B, N, 3), not {array.shape}{mend}")
    clouds = backend.adopt(as_reals(array, name))
    return clouds, Layout("stacked", [array.shape[1]] * len(clouds), array.shape[1])


def per_cloud(values: Any, name: str, count: int | None = None) -> Any:
    """An argument with an entry for each cloud, as something that can be indexed."""
    if not isinstance(values, list | tuple):
        values = as_numbers(values, name)
    if count is not None and (getattr(values, "ndim", 1) == 0 or len(values) != count):
        raise ValueError(f"{name} must have an entry for each of the {count} clouds")
    return values


def for_each_cloud[T](count: int, check: Callable[[int], T]) -> list[T]:
    """check(i) for each cloud, with the cloud's number in any error."""
    checked = []
    for i in range(count):
        try:
            checked.append(check(i))
        except ValueError as error:
            raise ValueError(f"cloud {i}: {error}") from None
    return checked


def by_precision(widths: Sequence[int]) -> list[slice]:
    """Stretches of a batch that a kernel can take at once, given each cloud's float size."""
    sizes = [len(list(run)) for _, run in itertools.groupby(widths)]
    return [slice(*span) for span in spans(sizes)]


def _is_list_of_clouds(values: Any) -> bool:
    """As against one cloud written as a list of points."""
    if not isinstance(values, list | tuple) or not values:
        return False
    first = values[0]
    if isinstance(first, list | tuple):
        return not first or isinstance(first[0], list | tuple) or getattr(first[0], "ndim", 0) > 0
    return getattr(first, "ndim", 0) > 1
