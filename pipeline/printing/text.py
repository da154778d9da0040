"""How times and tables look in a terminal."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich import box
from rich.table import Column, Table
from rich.text import Text

from pipeline.console import printable

MAX_ROWS = 40
CLOCKS_NOTE = "A verified time is corrected for the clocks, and good to within 10%. Others take the clocks to agree."


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def moment(time_s: float, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(time_s, zone):%Y-%m-%d %H:%M:%S}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, most_rows: int | None = MAX_ROWS) -> Table:
    """A heading that begins with > aligns its column to the right."""
    columns = [
        Column(name.lstrip(">"), justify="right" if name[0] == ">" else "left", overflow="fold") for name in headings
    ]
    rows = list(rows)
    more = len(rows) - len(rows[:most_rows])
    shown = Table(
        *columns,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
        caption=f"and {more:,} more" if more else None,
    )
    for row in rows[:most_rows]:
        shown.add_row(*(Text(printable(cell)) for cell in row))
    return shown
