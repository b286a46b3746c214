"""How a table is written, as judged from its first rows."""

import re
from collections import Counter
from typing import NamedTuple

from octvox.io.table import cells
from octvox.io.table.cells import filled_width, has_two_readings, is_missing, is_number

# Whole columns, a cell to a line.
_INTEGERS = re.compile(r"[-+]?\d+(?:\n[-+]?\d+)*")
_PLAIN_NUMBERS = re.compile(r"-?\d+(?:\.\d+)?(?:\n-?\d+(?:\.\d+)?)*")


class Dialect(NamedTuple):
    separator: str
    mark: str  # The decimal mark.
    width: int
    text_columns: frozenset[int]
    is_counted: bool  # Whether a line with the number of rows comes before them.


def separator_of(line: str) -> str | None:
    """What parts the line into three numbers or more, if anything does."""
    for separator in cells.SEPARATORS:
        if separator in line or separator == " ":
            row = cells.split(line, separator)
            if sum(map(is_number, row)) >= 3 or (separator != " " and _has_gaps(row)):
                return separator
    return None


def _has_gaps(row: list[str]) -> bool:
    return len(row) >= 3 and all(is_missing(cell) or is_number(cell) for cell in row)


def common_separator(lines: list[str]) -> str | None:
    votes = Counter(filter(None, map(separator_of, lines)))
    if not votes:
        return None
    separator = votes.most_common(1)[0][0]
    if separator == "\t":
        # Tabs that only line the columns up come in varying numbers, or mixed with spaces.
        rows = [cells.split(line, "\t") for line in lines if separator_of(line)]
        words = [cells.split(line, " ") for line in lines if separator_of(line)]
        is_even = len(set(map(len, words))) == 1 and all(map(is_number, words[0]))
        if is_even and not (len(set(map(len, rows))) == 1 and _is_one_to_a_cell(rows, words)):
            return " "
    return separator


def _is_one_to_a_cell(rows: list[list[str]], words: list[list[str]]) -> bool:
    return all(list(filter(None, row)) == own for row, own in zip(rows, words, strict=True))


def common_width(rows: list[list[str]]) -> int:
    """How many columns most rows have, less those at the end that none fills."""
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    return min(usual, max(map(filled_width, rows), default=0))


def text_columns(columns: list[list[str]]) -> list[int]:
    """Names and codes may be whole numbers too. Among fractions, a word is damage."""
    found = []
    for place, column in enumerate(columns):
        if _PLAIN_NUMBERS.fullmatch("\n".join(column)):
            continue
        words = sum(not is_number(cell) and not is_missing(cell) for cell in column)
        if words and words >= sum("." in c or "," in c for c in filter(is_number, column)):
            found.append(place)
    return found


def integer_columns(columns: list[list[str]]) -> dict[int, int]:
    """Those that are written with no fractions, and the longest cell of each."""
    return {
        place: max(map(len, column))
        for place, column in enumerate(columns)
        if _INTEGERS.fullmatch("\n".join(column))
    }


def decimal_mark(columns: list[list[str]]) -> str:
    """A comma, unless there are decimal points too or the commas may group thousands."""
    with_commas = (column for column in columns if "," in "".join(column))
    commas = [cell for column in with_commas for cell in column if "," in cell and is_number(cell)]
    if not commas:
        return "."
    points = [cell for column in columns for cell in column if "." in cell and is_number(cell)]
    if any(_is_surely_decimal(cell, ".") for cell in points):
        return "."
    if any(_is_surely_decimal(cell, ",") for cell in commas):
        return ","
    return "." if points or any(map(_looks_grouped, columns)) else ","


def _is_surely_decimal(cell: str, mark: str) -> bool:
    is_last = cell.rfind(mark) == max(cell.rfind("."), cell.rfind(","))
    return cell.count(mark) == 1 and is_last and not has_two_readings(cell)


def _looks_grouped(column: list[str]) -> bool:
    """As "1,250" does beside "980"."""
    return any(map(has_two_readings, column)) and not all("," in cell for cell in column)
