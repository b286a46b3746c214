"""What was asked of one picture, and the making of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from octvox.backends.arrays import on_host
from octvox.io.atomic import replacing
from octvox.viz.camera import AZIMUTH, ELEVATION, axis_number
from octvox.viz.page import page_html
from octvox.viz.scene import Scene
from octvox.viz.slicing import Slices
from octvox.viz.subject import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_3D = ("points", "voxels", "normals", "cells")
FLAT = ("slices", "histogram")


def kind_of(path: str | os.PathLike[str], show: str | Sequence[str] | None) -> str:
    """The suffix, if such a file can show that."""
    suffix, views = os.path.splitext(path)[1].lower(), _views(show)
    if suffix not in (".png", ".gif", ".html"):
        raise ValueError(f"{os.fspath(path)} must end in .png, .gif or .html")
    if suffix == ".gif" and views not in ([], ["slices"]):
        raise ValueError(f"a GIF shows slices: write {' and '.join(views)} to a .png")
    if suffix == ".html" and views and views[0] in FLAT:
        raise ValueError(f"a page shows things in 3D: write the {views[0]} to a .png")
    return suffix


@dataclass(frozen=True)
class Order:
    """All that was asked of one picture."""

    subjects: Sequence[Subject]
    show: str | Sequence[str] | None = None
    color: str | None = None
    axis: str | int | None = None
    up: str | int = "z"
    azimuth: float = AZIMUTH
    elevation: float = ELEVATION
    title: str | None = None

    def write(self, path: str | os.PathLike[str]) -> None:
        make = {".png": self._png, ".gif": self._gif, ".html": self._html}[kind_of(path, self.show)]
        contents = make()
        with replacing(os.fspath(path)) as file:
            file.write(contents)

    def views_of(self, subject: Subject) -> list[str]:
        return _views(self.show) or subject.usual_views(len(self.subjects) == 1)

    def figure(self) -> Figure:
        from octvox.viz import figures

        if _views(self.show) == ["slices"]:
            slices = self._slices("z" if self.axis is None else self.axis)
            return figures.slices_figure(slices, self.title)
        if _views(self.show) == ["histogram"]:
            subject = self._only_subject()
            is_tree = subject.usual_views()[-1] == "cells"
            counts = on_host((subject.tree.leaves if is_tree else subject.grid).counts)
            held = "face" if subject.is_mesh else "point"
            if is_tree and "grid_counts" in subject.tree.level(0).features:
                held = "voxel"
            return figures.histogram_figure(
                counts, held, "leaf" if is_tree else "voxel", self.title
            )
        return figures.panels_figure(self._scene(), self.title)

    def _png(self) -> bytes:
        from octvox.viz import figures

        return figures.png_of(self.figure())

    def _gif(self) -> bytes:
        from octvox.viz import figures

        axes: Sequence[str | int] = "xyz" if self.axis is None else [self.axis]
        return figures.slices_gif([self._slices(axis) for axis in axes], self.title)

    def _html(self) -> bytes:
        return page_html(self._scene(), self.title).encode()

    def _scene(self) -> Scene:
        if self.axis is not None:
            raise ValueError("an axis is for slices; the axis that points up is set by up")
        layers = [each.layer(view) for each in self.subjects for view in self.views_of(each)]
        return Scene(layers, self.color, axis_number(self.up, "up"), self.azimuth, self.elevation)

    def _slices(self, axis: str | int) -> Slices:
        return Slices(self._only_subject().grid, self.color, axis_number(axis))

    def _only_subject(self) -> Subject:
        if len(self.subjects) > 1:
            raise ValueError("slices and histograms are of one thing, not a list")
        return self.subjects[0]


def _views(show: str | Sequence[str] | None) -> list[str]:
    views = [show] if isinstance(show, str) else list(show or [])
    if unknown := [view for view in views if view not in IN_3D + FLAT]:
        raise ValueError(f"show must be among {[*IN_3D, *FLAT]}, not {unknown[0]!r}")
    if len(views) > 1 and any(view in FLAT for view in views):
        raise ValueError("slices and histograms take a picture each")
    return views
