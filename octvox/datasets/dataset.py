"""What every loader returns, and every model learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from octvox.datasets.sketches.drawing import Drawing
from octvox.io.cloud import PointCloud

# A cloud, a mesh (a cloud with faces), a drawing, or an array such as a grid or an image.
type Item = PointCloud | Drawing | NDArray[Any]

# The feature that holds each point's class, where points have them. -1 is unlabelled.
LABEL = "label"


class Lazy(Sequence[Any]):
    """`load(key)` for each of the keys, called whenever that item is asked for."""

    def __init__(self, load: Callable[[Any], Any], keys: Sequence[Any]) -> None:
        self._load, self._keys = load, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return Lazy(self._load, self._keys[index])
        return self._load(self._keys[index])


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Items with their classes.

    Attributes:
        items: Anything with a length and an index: a list, an array or a `Lazy`.
        labels: (N,) the number of each item's class, or None if each item is a cloud whose points
            have theirs in the feature "label".
        names: What a report calls each item. By default, its row.
        groups: (N,) values that are equal for twins, which are never parted by `hold_out`.
    """

    items: Sequence[Item] | NDArray[Any]
    labels: NDArray[np.integer[Any]] | None
    names: Sequence[str] = ()
    groups: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        if not len(self.names):
            object.__setattr__(self, "names", [str(row) for row in range(len(self))])
        if self.labels is not None:
            object.__setattr__(self, "labels", _as_labels(self.labels))
        for name in ("labels", "names", "groups"):
            if (values := getattr(self, name)) is not None and len(values) != len(self):
                raise ValueError(f"there are {len(self):,} items but {len(values):,} {name}")

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} items>"

    def truth(self, row: int, item: Item | None = None) -> NDArray[np.int64]:
        """An item's labels: (1,) for its class, or (P,) for those of its points.

        Giving the item saves loading it again. A row that is not finite is unlabelled.
        """
        if self.labels is not None:
            return self.labels[[row]].astype(np.int64)
        item = self.items[row] if item is None else item
        if not isinstance(item, PointCloud) or LABEL not in item.features:
            raise ValueError(f"{self.names[row]} has no class, and no feature {LABEL!r}")
        return np.where(np.isfinite(item.points).all(1), _as_labels(item.features[LABEL]), -1)

    def take(self, rows: ArrayLike) -> Split:
        """Those items, in that order, without loading them."""
        index = np.asarray(rows, np.int64)
        return Split(
            Lazy(self.items.__getitem__, index.tolist()),
            None if self.labels is None else self.labels[index],
            [self.names[row] for row in index],
            None if self.groups is None else np.asarray(self.groups)[index],
        )

    def hold_out(self, share: float, seed: int) -> tuple[Split, Split]:
        """The rest, and about that share of each class's groups. A class always keeps one."""
        groups = np.arange(len(self)) if self.groups is None else self.groups
        _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
        classes = np.zeros(len(firsts)) if self.labels is None else self.labels[firsts]
        rng, held = np.random.default_rng(seed), np.zeros(len(firsts), bool)
        for label in np.unique(classes):
            members = rng.permutation(np.flatnonzero(classes == label))
            count = max(round(share * len(members)), share > 0)
            held[members[: min(count, len(members) - 1)]] = True
        return self.take(np.flatnonzero(~held[group_of])), self.take(np.flatnonzero(held[group_of]))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labels count into `classes`. `name` is for reports. Either split may be empty."""

    name: str
    classes: tuple[str, ...]
    train: Split
    test: Split

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", tuple(map(str, self.classes)))
        if len(set(self.classes)) != len(self.classes):
            raise ValueError(f"{self.name} has two classes of one name: {', '.join(self.classes)}")
        for labels in (self.train.labels, self.test.labels):
            if labels is not None and ((labels < 0) | (labels >= len(self.classes))).any():
                raise ValueError(
                    f"{self.name} has {len(self.classes)} classes, "
                    f"but labels from {labels.min()} to {labels.max()}"
                )

    @property
    def per_point(self) -> bool:
        """Whether points have classes, and not whole items."""
        return self.train.labels is None


def _as_labels(values: ArrayLike) -> NDArray[np.int64]:
    labels = np.asarray(values)
    if labels.ndim != 1 or (labels.size and labels.dtype.kind not in "iu"):
        raise ValueError(f"labels must be (N,) whole numbers, not {labels.shape} {labels.dtype}")
    return labels.astype(np.int64)
