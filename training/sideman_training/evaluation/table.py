"""Printing figures as a Markdown table, ready for the docs."""

from collections.abc import Mapping, Sequence
from statistics import fmean


def print_table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    """Print a row for each name. `title` heads the first column."""
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = [[title, *columns]]
    cells += [[name, *(_cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for line in cells:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print(flush=True)


def _cell(value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value)
    return f"{value:.3f}" if abs(value) < 1 else f"{value:.2f}"


def means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The mean of each figure over the rows."""
    return {name: fmean(row[name] for row in rows) for name in rows[0]}
