"""Results go to standard output, and progress and messages to standard error. No text is ever read as markup."""

import re

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

PIPED_WIDTH = 120


def _console(*, stderr: bool) -> Console:
    width = None if Console(stderr=stderr).is_terminal else PIPED_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


console, results = _console(stderr=True), _console(stderr=False)


def printable(text: str) -> str:
    """A name from a file must not be able to steer the terminal."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    console.print(printable(message), soft_wrap=True)


def progress_bars(*, hidden: bool = False) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=hidden,
    )
