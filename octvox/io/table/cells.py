"""How a table's line divides into cells, and what number a cell holds."""

import csv
import math
import re

SEPARATORS = ";|\t, "  # In order of trust. A space stands for any run of blanks.

# A spreadsheet's "#N/A" or "#REF!" is a value, and quotes a comment that has a separator in it.
_COMMENT = re.compile(r'[\s",;|]*(?:#(?!N/A|[A-Z/0]{3,5}[!?])|//|%)')
_EMPTY = re.compile(r'[\s",;|\x1a]*')
# True of every comment, empty line and count, and of few others.
MAY_BE_NO_ROW = re.compile(r'[\s",;|\x1a]*(?:[#/%]|$|\d+[\s,;|]*$)')
_LAST_COMMENT = re.compile(r"(?<=\s)(?:#|//)(?:\s|$)")
_MISSING = {"", "na", "n/a", "#n/a", "null"}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, groups in [(".", ",'\u2019\xa0\u202f"), (",", ".'\u2019\xa0\u202f")]
}
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_empty(line: str) -> bool:
    return bool(_EMPTY.fullmatch(line))


def is_count(line: str) -> bool:
    """Whether the line is one whole number, as PTS puts before its rows."""
    word = line.strip(SEPARATORS)
    return word.isdecimal() and len(word) < 19


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        if ("#" in line or "//" in line) and (comment := _LAST_COMMENT.search(line)):
            line = _without_last_comment(line, comment.start(), separator)
        return line.split() if separator == " " else list(map(str.strip, line.split(separator)))
    line = line.replace("\t", " ").strip() if separator == " " else line
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise ValueError(f"cannot be split into cells ({error})") from None
    return list(map(str.strip, cells))


def _without_last_comment(line: str, start: int, separator: str) -> str:
    """A comment follows a number. In a cell of text, such as "tree # 4", the mark is kept."""
    last_cell = line[:start].rstrip().replace("\t", separator).rpartition(separator)[2]
    return line[:start].rstrip() if is_number(last_cell.strip()) else line


def filled_width(cells: list[str]) -> int:
    """How many cells there are, not counting empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return _read(cell) is not None


def has_two_readings(cell: str) -> bool:
    """Whether the mark could be a decimal one or group thousands, as in "1,250"."""
    return bool(_TWO_READINGS.fullmatch(cell))


def number(cell: str, mark: str) -> float:
    """`mark` is the table's decimal mark. The other one serves too where it can mean no more."""
    value = _read(cell)
    if value is None:
        if is_missing(cell):
            return math.nan
        raise ValueError(f"has {cell[:40]!r} where a number belongs")
    if mark not in cell and has_two_readings(cell):
        kind = "comma" if "," in cell else "point"
        raise ValueError(f"has {cell!r}, whose {kind} is ambiguous: it may group thousands")
    return value


def _read(cell: str) -> float | None:
    if "_" in cell:  # Python would take it for a group mark.
        return None
    cell = cell.replace("\u2212", "-")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        for mark, grouped in _GROUPED.items():
            if grouped.fullmatch(cell):
                return float(re.sub(rf"[^-\d{mark}]", "", cell).replace(",", "."))
    return None
