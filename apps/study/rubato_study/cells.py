"""CSV in which text stays text, to a program and to a spreadsheet."""

import re
from collections.abc import Iterable

# What a spreadsheet takes for a formula, and what begins with the mark that says it is none.
NEEDS_MARK = re.compile(r"\s*[-+=@]|'")
NEEDS_QUOTES = re.compile(r'[",\r\n]')


def csv_line(values: Iterable[object]) -> str:
    """With lines that end in LF, the csv module of Python 3.11 leaves a lone CR unquoted."""
    return ",".join(map(_cell, values)) + "\n"


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    if isinstance(value, str) and NEEDS_MARK.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
