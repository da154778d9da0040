"""Lets a command finish its step when it is told to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_signal(*callbacks: Callable[[], None]) -> Iterator[None]:
    """A second signal ends the process, wherever it is stuck. What was committed still holds."""

    def stop(*_: object) -> None:
        for callback in callbacks:
            callback()
        for number in handlers:
            signal.signal(number, signal.SIG_DFL)

    handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
