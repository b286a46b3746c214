"""The names in a table's header."""

import re

AXES = ("x", "y", "z")
CHANNELS = ("red", "green", "blue")
NORMALS = ("nx", "ny", "nz")

# Each name's spellings, the surest first.
_SPELLINGS = {
    "x": "x easting east points0 posx positionx xcoord xcoordinate xm e",
    "y": "y northing north points1 posy positiony ycoord ycoordinate ym n",
    "z": "z elevation elev points2 posz positionz zcoord zcoordinate zm height altitude h",
    "nx": "nx normalx normals0",
    "ny": "ny normaly normals1",
    "nz": "nz normalz normals2",
    "red": "red diffusered r rf",
    "green": "green diffusegreen g gf",
    "blue": "blue diffuseblue b bf",
}
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]$")
_PLACE_WORDS = {*AXES, "id", "index", "lat", "lon", "latitude", "longitude"}


def has_axes(names: list[str]) -> bool:
    return bool(_places(list(map(_plain, names)), AXES))


def has_axes_in_order(names: list[str]) -> bool:
    places = _places(list(map(_plain, names)), AXES)
    return bool(places) and places == sorted(places)


def speaks_of_places(names: list[str]) -> bool:
    return not _PLACE_WORDS.isdisjoint(map(_plain, names))


def standard_names(names: list[str]) -> list[str]:
    """Positions, normals and colours get their usual names. No name is empty or repeated."""
    plain = list(map(_plain, names))
    given: dict[int, str] = {}
    for triple in (AXES, NORMALS, CHANNELS):
        given |= dict(zip(_places(plain, triple), triple, strict=False))
    for place, name in given.items():
        if name in AXES and names.count(names[place]) > 1:
            raise ValueError(f"has two columns named {names[place]!r}")
    taken = {"rgb", *given.values()}  # One column cannot be "rgb", which is three.
    for place, name in enumerate(names):
        if place not in given:
            name = name or f"column_{place}"
            while name in taken:
                name = f"{name}_{place}"
            given[place] = name
            taken.add(name)
    return [given[place] for place in range(len(names))]


def _plain(name: str) -> str:
    return re.sub(r"[\s_.:'-]", "", _UNIT.sub("", name)).lower()


def _places(plain: list[str], triple: tuple[str, str, str]) -> list[int]:
    """The columns of all three, or none."""
    found = [next((s for s in _SPELLINGS[name].split() if s in plain), "") for name in triple]
    return [plain.index(spelling) for spelling in found] if all(found) else []
