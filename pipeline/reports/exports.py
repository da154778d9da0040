"""`crosscam export`. Rows stream from the store, so memory doesn't grow with the run."""

import csv
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TextIO

import msgspec
from sqlalchemy import Connection

from pipeline.store import log
from pipeline.store.journeys import journey_rows
from pipeline.store.settings import time_zone
from topology.journey import REASONS

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_sightings(store: Connection, file: TextIO) -> None:
    encoder = msgspec.json.Encoder()
    for page in log.in_time_order(store):
        file.write(encoder.encode_lines(page).decode())


def write_journeys(store: Connection, file: TextIO) -> None:
    zone, writer = time_zone(store), csv.writer(file, lineterminator="\n")
    writer.writerow(("journey", "sighting", "camera", "start", "end", "confidence", "class", *REASONS))
    for journey, sighting, camera, start_s, end_s, confidence, vehicle_class, *reasons in journey_rows(store):
        start, end = (
            datetime.fromtimestamp(round(at, 3), zone).isoformat("T", "milliseconds") for at in (start_s, end_s)
        )
        names = map(_as_text, (journey, sighting, camera))
        writer.writerow((*names, start, end, confidence, _as_text(vehicle_class or ""), *reasons))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def save(path: Path, encoding: str, write: Callable[[TextIO], None]) -> None:
    """The file is replaced only once the new one is whole."""
    if path.exists() and not path.is_file():
        with path.open("w", encoding=encoding, newline="") as pipe:
            write(pipe)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding=encoding, newline="") as file:
            write(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
