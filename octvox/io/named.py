"""Finding a cloud among the named arrays of an .npz or HDF5 file."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from octvox.io.arrays import check_points
from octvox.io.feature_names import FEATURE_PREFIX

type Key = str | int | None
# Each member is another group, or has the `shape` and `dtype` of an array that is not yet read.
type Group = Mapping[str, Any]

_ROLES = {
    "points": ("points", "xyz", "vertices", "data"),
    "normals": ("normals", "normal"),
    "rgb": ("rgb", "colors", "colours", "color", "colour"),
    "faces": ("faces", "triangles", "mesh"),
}
_DEEPEST = 32  # A group can hold itself.


class Choice(NamedTuple):
    """The arrays of one cloud."""

    group: list[str]  # The path to them.
    roles: dict[str, str]  # The names of those that are the points, normals, rgb and faces.
    others: list[str]  # The rest that have a row for each point.
    item: tuple[int, ...]  # The cloud's place along the first axis of a batch, or nothing.
    rows: int

    @property
    def names(self) -> list[str]:
        return [*self.roles.values(), *self.others]


def choose(group: Group, key: Key) -> Choice:
    steps = [] if key is None else [step for step in str(key).split("/") if step]
    path: list[str] = []
    while len(path) < _DEEPEST:
        is_named = bool(steps) and steps[0] in group
        name = steps[0] if is_named else next(iter(group)) if len(group) == 1 else None
        if name is None or not isinstance(group[name], Mapping):
            break
        group, steps = group[name], steps[is_named:]
        path.append(name)

    arrays = {name: member for name, member in group.items() if not isinstance(member, Mapping)}
    roles = _roles(arrays)
    if steps and steps[0] in arrays:
        chosen = steps.pop(0)
        if roles.get("points") != chosen:  # Other arrays of its shape are then other clouds.
            roles = {role: name for role, name in roles.items() if name != chosen}
            roles["points"] = chosen
            alike = {name for name in arrays if arrays[name].shape == arrays[chosen].shape}
            arrays = {n: a for n, a in arrays.items() if n not in alike - {*roles.values()}}
    axes = [name for name in arrays if name.lower() in ("x", "y", "z")]
    if "points" in roles:
        points = arrays[roles["points"]]
        index = _index(roles["points"], points.shape, steps, group)
        check_points(points.shape[len(index) :], points.dtype)
        leading = points.shape[: len(index) + 1]
    elif not steps and len(axes) >= 3 and len(arrays[axes[0]].shape) == 1:
        index, leading = (), arrays[axes[0]].shape
    else:
        raise _not_found(steps, group)
    roles, others = _with_rows(arrays, roles, leading)
    return Choice(path, roles, others, index, leading[-1])


def _roles(arrays: Group) -> dict[str, str]:
    plain = {name.lower(): name for name in sorted(arrays)}
    if plain.keys() >= {"x", "y", "z"}:
        plain.pop("data", None)  # It is then what was measured at each point.
    roles: dict[str, str] = {}
    for role, spellings in _ROLES.items():
        for name in (plain[spelling] for spelling in spellings if spelling in plain):
            # One number a row under another of these names, such as "color", is a plain attribute.
            is_wide = len(arrays[name].shape) > 1 or arrays[name].dtype.names
            if is_wide or name.lower() in ("points", "faces"):
                roles.setdefault(role, name)
    return roles if roles or len(arrays) != 1 else {"points": next(iter(arrays))}


def _index(name: str, shape: tuple[int, ...], steps: list[str], group: Group) -> tuple[int, ...]:
    is_batch = len(shape) == 3 and shape[2] >= 3
    if not steps:
        if is_batch and shape[0] != 1:
            raise ValueError(
                f"{name!r} is {shape[0]} clouds; pick one with key=0 or key='{name}/0'. "
                f"It has {_listing(group)}"
            )
        return (0,) if is_batch else ()
    if not is_batch or len(steps) > 1 or not steps[0].removeprefix("-").isdecimal():
        raise _not_found(steps, group)
    if not -shape[0] <= int(steps[0]) < shape[0]:
        raise ValueError(f"{name!r} is {shape[0]} clouds, so it has none at {steps[0]}")
    return (int(steps[0]) % shape[0],)


def _with_rows(
    arrays: Group, roles: dict[str, str], leading: tuple[int, ...]
) -> tuple[dict[str, str], list[str]]:
    """The roles and the other names whose arrays have a row for each point. Faces need not."""
    kept = []
    for name, array in arrays.items():
        is_faces = name == roles.get("faces")
        shared = leading[:-1] if is_faces else leading
        if array.shape[: len(shared)] != shared:
            must_fit = name in roles.values() or name.startswith(FEATURE_PREFIX)
            # Normals or colours may be empty where there are none, or belong to a mesh's faces.
            of_faces = "faces" in roles and name in (roles.get("normals"), roles.get("rgb"))
            if must_fit and not of_faces and 0 not in array.shape:
                raise ValueError(f"it has {leading[-1]} points, but {name!r} is {array.shape}")
        elif not array.dtype.hasobject:
            kept.append(name)
        elif name in roles.values():
            raise ValueError(f"{name!r} holds pickled or other objects, which are not safe to load")
        else:
            warnings.warn(f"left out {name!r}, which holds objects, not numbers", stacklevel=2)
    others = [name for name in kept if name not in roles.values()]
    return {role: name for role, name in roles.items() if name in kept}, others


def _not_found(steps: list[str], group: Group) -> ValueError:
    wanted = repr("/".join(steps)) if steps else "array named 'points', nor x, y and z"
    return ValueError(
        f"it has no {wanted}; pick a group or an array with key=. It has {_listing(group)}"
    )


def _listing(group: Group, most: int = 8) -> str:
    shown = [
        f"group {name!r}" if isinstance(member, Mapping) else f"{name!r} {member.shape}"
        for name, member in itertools.islice(group.items(), most)
    ]
    more = f" and {len(group) - most} more" if len(group) > most else ""
    return (", ".join(shown) or "nothing") + more
