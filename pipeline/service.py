"""What every long-running process has: a log, probes, and a gentle way to stop."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import structlog

from pipeline import metrics
from pipeline.console import printable
from pipeline.signals import on_stop_signal

HUNG_AFTER_S = 300.0
RETRY_AFTER_S = 2.0
FIRST_FIELDS = ("timestamp", "level", "event")

log = structlog.get_logger()


@dataclass(slots=True)
class Service:
    stopping: threading.Event = field(default_factory=threading.Event)
    problems: dict[str, str] = field(default_factory=dict)
    """By the part that has each. It is ready while there are none."""
    _turned_at: float = field(default_factory=time.monotonic)

    @property
    def has_hung(self) -> bool:
        return time.monotonic() - self._turned_at > HUNG_AFTER_S

    def goes_on(self, after_s: float = 0.0) -> bool:
        """The main loop asks this at every turn, which shows that it is alive."""
        self._turned_at = time.monotonic()
        return not self.stopping.wait(after_s)

    def fail(self, part: str, reason: object) -> None:
        """An outage is logged once, and counted at every try."""
        metrics.failures.labels(part).inc()
        if part not in self.problems:
            log.error("A part has failed, and will be tried again.", part=part, reason=str(reason))
        self.problems[part] = str(reason)

    def recover(self, *parts: str) -> None:
        for part in parts:
            if self.problems.pop(part, None):
                log.info("A part works again.", part=part)


@contextmanager
def running_service() -> Iterator[Service]:
    start_log()
    service = Service(problems={"start": ""})
    with on_stop_signal(service.stopping.set):
        yield service
    log.info("Stopped.")


def start_log() -> None:
    """One JSON object a line, or plain lines for a terminal, on standard error."""
    plain = structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, sort_keys=False)
    if sys.stderr.isatty():
        renderers = [plain, lambda _, __, line: printable(line)]
    else:
        renderers = [lambda _, __, fields: dict.fromkeys(FIRST_FIELDS) | fields, structlog.processors.JSONRenderer()]
    stamps = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso")]
    # The logging module, unlike print, outlives a full disk under the log.
    logging.getLogger("crosscam").addHandler(logging.StreamHandler())
    logging.getLogger("crosscam").setLevel(logging.INFO)
    structlog.configure([*stamps, *renderers], logger_factory=lambda: logging.getLogger("crosscam"))  # type: ignore[list-item]
