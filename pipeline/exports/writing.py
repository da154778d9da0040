"""`crosscam export`. Text streams from the store, so memory doesn't grow with the run."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import msgspec
from sqlalchemy import Connection

from pipeline.exports.ai_city import ai_city_tracks
from pipeline.exports.formats import Export, Format, chosen_format
from pipeline.exports.geojson import geojson
from pipeline.exports.sumo import sumo_data
from pipeline.exports.tables import Request, Table, selection, table
from pipeline.store.log import in_time_order
from pipeline.totals.updating import refuse_while_recounting

ROWS_AT_ONCE = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export(store: Connection, what: Export, form: Format, request: Request) -> Iterator[str]:
    """The text, in pieces. Bad input is refused before the first."""
    if what not in (Export.SIGHTINGS, Export.JOURNEYS):
        refuse_while_recounting(store)
    match chosen_format(what, form):
        case Format.JSON_LINES:
            pages = in_time_order(store, selection(store, request.question))
            pieces: Iterator[str] = (msgspec.json.Encoder().encode_lines(page).decode() for page in pages)
        case Format.AI_CITY:
            pieces = ai_city_tracks(store, selection(store, request.question))
        case Format.SUMO:
            pieces = sumo_data(store, what, request)
        case Format.GEOJSON:
            pieces = geojson(store, table(store, what, request), zones=what is Export.OD and request.zones)
        case _:
            pieces = _csv(table(store, what, request), decimal_comma=form is Format.CSV_SEMICOLON)
    # The first is a heading, and the second needs the first answer.
    return chain(list(islice(pieces, 2)), pieces)


def _csv(written: Table, *, decimal_comma: bool) -> Iterator[str]:
    def cell(value: object) -> object:
        if isinstance(value, str):
            # A spreadsheet would run a cell that begins like a formula.
            return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
        if isinstance(value, bool):
            return "true" if value else "false"
        return str(value).replace(".", ",") if decimal_comma and isinstance(value, float) else value

    rows = chain([written.columns], written.rows)
    while page := list(islice(rows, ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, delimiter=";" if decimal_comma else ",", lineterminator="\n").writerows(
            map(cell, row) for row in page
        )
        yield text.getvalue()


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
