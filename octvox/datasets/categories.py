"""ShapeNet-Part's sixteen categories of shape (Yi and others), each with parts of its own."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from octvox.datasets.dataset import LABEL, Dataset, Lazy, Split
from octvox.datasets.shapes import CHAIR_PARTS
from octvox.io import PointCloud


class Category(NamedTuple):
    name: str
    synset: str
    part_count: int


# In the order that the releases number them, and their 50 parts.
CATEGORIES = (
    Category("airplane", "02691156", 4),
    Category("bag", "02773838", 2),
    Category("cap", "02954340", 2),
    Category("car", "02958343", 4),
    Category("chair", "03001627", 4),
    Category("earphone", "03261776", 3),
    Category("guitar", "03467517", 3),
    Category("knife", "03624134", 2),
    Category("lamp", "03636649", 4),
    Category("laptop", "03642806", 2),
    Category("motorbike", "03790512", 6),
    Category("mug", "03797390", 2),
    Category("pistol", "03948459", 3),
    Category("rocket", "04099429", 3),
    Category("skateboard", "04225987", 3),
    Category("table", "04379243", 3),
)


class Shape(NamedTuple):
    category: Category
    name: str
    read: Callable[[], PointCloud]  # Its labels count from 0 within the category.


type Shapes = tuple[Sequence[Shape], Sequence[Shape]]  # Train and test.


@dataclass(frozen=True, eq=False)
class Categorized(Dataset):
    """A set whose classes are the parts of its categories."""

    categories: tuple[Category, ...]
    shapes: Shapes = field(repr=False)

    def only(self, names: Sequence[str]) -> Categorized:
        known = {category.name: category for category in self.categories}
        if unknown := [name for name in names if name.lower() not in known]:
            raise ValueError(f"{self.name} has no category {unknown[0]!r}, only {', '.join(known)}")
        return categorized(self.shapes, [known[name.lower()] for name in names])


def categorized(shapes: Shapes, chosen: Sequence[Category] = ()) -> Categorized:
    """The shapes of those categories, or of all that have any."""
    present = {shape.category for shape in itertools.chain(*shapes)}
    categories = tuple(chosen or filter(present.__contains__, CATEGORIES))
    firsts = first_parts(categories)

    def cloud(shape: Shape) -> PointCloud:
        found = shape.read()
        return replace(found, features={LABEL: found.features[LABEL] + firsts[shape.category]})

    def split(every: Sequence[Shape]) -> Split:
        kept = [shape for shape in every if shape.category in firsts]
        return Split(Lazy(cloud, kept), None, [shape.name for shape in kept])

    train, test = map(split, shapes)
    return Categorized("ShapeNet-Part", _part_names(categories), train, test, categories, shapes)


def first_parts(categories: Sequence[Category]) -> dict[Category, int]:
    """The number of each one's first part, when all their parts are numbered in a row."""
    starts = itertools.accumulate((category.part_count for category in categories), initial=0)
    return dict(zip(categories, starts, strict=False))


def categories_of(parts: Sequence[str]) -> list[str]:
    """The names of the categories that have these parts."""
    owners = ("chair" if part in CHAIR_PARTS else part.partition(" ")[0] for part in parts)
    return list(dict.fromkeys(owners))


def _part_names(categories: Sequence[Category]) -> tuple[str, ...]:
    """The releases name no parts. Only the chair's have names that their users agree on."""
    if [category.name for category in categories] == ["chair"]:
        return CHAIR_PARTS
    return tuple(
        f"{name} {part}"
        for name, _, count in categories
        for part in (CHAIR_PARTS if name == "chair" else range(1, count + 1))
    )
