"""Names and numbers as a picture spells them."""

from collections.abc import Iterable

_LONGEST_NAME = 80


def legible(name: object) -> str:
    """Names come from files, and may be of any length and hold anything."""
    text = str(name)
    if len(text) > _LONGEST_NAME:
        text = text[: _LONGEST_NAME - 1] + "…"
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def counted(count: int, noun: str) -> str:
    plural = "leaves" if noun == "leaf" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def product(sides: Iterable[float], style: str = ",.4g") -> str:
    return " \N{MULTIPLICATION SIGN} ".join(format(side, style) for side in sides)


def number(value: float) -> str:
    """Short, but with the units of a survey coordinate or a time stamp."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def label(value: object) -> str:
    """In full, because two labels must not look alike."""
    return str(value).removesuffix(".0")
