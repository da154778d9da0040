"""Times a whole command, start-up included, as a user would meet it."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

CROSSCAM = shutil.which("crosscam", path=Path(sys.executable).parent) or "crosscam"


@dataclass(frozen=True, slots=True)
class Measured:
    seconds: float
    peak_mb: float
    """The most resident memory that it and its children held at once."""
    output: str


def measure(*command: object) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, peak = time.monotonic(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while process.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.monotonic() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{subprocess.list2cmdline(map(str, command))} failed:\n{errors.read()}")
        return Measured(seconds, peak / 1e6, output.read())
