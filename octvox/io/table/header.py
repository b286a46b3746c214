"""Which line above a table's rows names its columns."""

import re

from octvox.io.rows import Rows
from octvox.io.table import cells, names
from octvox.io.table.dialect import separator_of
from octvox.io.table.source import Source

_LETTER_OF_NO_NUMBER = re.compile("[a-df-z]", re.IGNORECASE)
_WORD_AND_UNIT = re.compile(r"\S+(?:\s[(\[][^()\[\]]*[)\]](?!\S))?")
_COMMENT_MARK = re.compile(r'^(\s*"?)(?:#+|//+|%+) *(?:[A-Za-z]+: +)?')


def is_header(line: str) -> bool:
    if _is_numbered(line):
        return True
    has_names = _LETTER_OF_NO_NUMBER.search(line) and not separator_of(line)
    return bool(has_names) and any(map(names.has_axes, _readings(line, "")))


def find_header(source: Source, above: Rows, separator: str, width: int) -> list[str] | None:
    """The names in the nearest line that fits the rows, a comment if no other does."""
    lines = [(i, line) for i, line in enumerate(above) if not cells.is_empty(line)][::-1]
    doubt = None
    for index, line in sorted(lines, key=lambda pair: cells.is_comment(pair[1])):
        if _is_numbered(line):
            return ["", *names.AXES, *[""] * (width - 4)]
        readings = _readings(line, separator)
        named = list(filter(names.has_axes, readings))
        for reading in named:
            own = cells.filled_width(reading)
            # The last names may have nothing but empty cells under them.
            has_spare_names = separator != " " and line.count(separator) >= own - 1 >= width
            if own <= width <= len(reading) or not width or has_spare_names:
                return reading[: max(own, width)]
        if named and not (cells.is_comment(line) and names.has_axes_in_order(named[0])):
            cause = f"names {cells.filled_width(named[0])} columns, but the rows have {width}"
            doubt = doubt or (index, cause)
        elif index == lines[0][0] and _names_other_columns(line, separator, width):
            doubt = (index, "is a header with no columns x, y and z")
    if doubt:
        raise source.bad_line(above, *doubt)
    return None


def _readings(line: str, separator: str) -> list[list[str]]:
    """Ways to split a header, the likeliest first. It need not be parted as the rows are."""
    line = _COMMENT_MARK.sub(r"\1", line)
    separators = dict.fromkeys((separator + cells.SEPARATORS).replace(" ", ""))
    words = cells.split(line, " ") if '"' in line else _WORD_AND_UNIT.findall(line)
    return [*(cells.split(line, s) for s in separators if s in line), words]


def _is_numbered(line: str) -> bool:
    """pandas writes ",0,1,2" above an index and unnamed columns."""
    row = cells.split(line, line[0]) if line[0] in ",;|\t" else []
    return len(row) > 3 and row[1:] == list(map(str, range(len(row) - 1)))


def _names_other_columns(line: str, separator: str, width: int) -> bool:
    fitting = [row for row in _readings(line, separator) if cells.filled_width(row) == width]
    is_like_a_row = separator != " " and separator in line and not cells.is_comment(line)
    return any(is_like_a_row or names.speaks_of_places(reading) for reading in fitting)
