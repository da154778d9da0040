"""`crosscam export`. Text streams from the store, so memory doesn't grow with the run."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import msgspec
from sqlalchemy import Connection

from pipeline.exports.formats import Export, Format, chosen_format
from pipeline.exports.tables import Request, Table, selection, table
from pipeline.store.log import in_time_order
from pipeline.totals.markings import refuse_while_recounting

ROWS_AT_ONCE = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")


def export(store: Connection, what: Export, form: Format, request: Request) -> Iterator[str]:
    """The text, in pieces. Bad input is refused before the first."""
    if what not in (Export.SIGHTINGS, Export.JOURNEYS):
        refuse_while_recounting(store)
    pieces = _pieces(store, what, chosen_format(what, form), request)
    # The first is a heading, and the second needs the first answer.
    return chain(list(islice(pieces, 2)), pieces)


def _pieces(store: Connection, what: Export, form: Format, request: Request) -> Iterator[str]:
    """The rarer formats need slow imports, such as OpenCV, which a CSV file shouldn't wait for."""
    match form:
        case Format.JSON_LINES if what is Export.SIGHTINGS:
            return map(_json_lines, in_time_order(store, selection(store, request.question)))
        case Format.JSON_LINES:
            return map(_json_lines, _objects(table(store, what, request)))
        case Format.JSON:
            return _json_array(table(store, what, request))
        case Format.AI_CITY:
            from pipeline.exports.ai_city import ai_city_tracks

            return ai_city_tracks(store, selection(store, request.question))
        case Format.SUMO:
            from pipeline.exports.sumo import sumo_data

            return sumo_data(store, what, request)
        case Format.GEOJSON:
            from pipeline.exports.geojson import geojson

            return geojson(store, table(store, what, request), zones=what is Export.OD and request.zones)
        case _:
            return _csv(table(store, what, request), decimal_comma=form is Format.CSV_SEMICOLON)


def _objects(written: Table) -> Iterator[list[dict[str, object]]]:
    while page := list(islice(written.rows, ROWS_AT_ONCE)):
        yield [dict(zip(written.columns, row, strict=True)) for row in page]


def _json_lines(page: Sequence[object]) -> str:
    return msgspec.json.Encoder().encode_lines(page).decode()


def _json_array(written: Table) -> Iterator[str]:
    yield "["
    for number, page in enumerate(_objects(written)):
        yield (",\n" if number else "\n") + _json_lines(page).rstrip().replace("\n", ",\n")
    yield "\n]\n"


def _csv(written: Table, *, decimal_comma: bool) -> Iterator[str]:
    rows = chain([written.columns], written.rows)
    cells: dict[type, Callable[[Any], str]] = {str: _never_a_formula, bool: {True: "true", False: "false"}.__getitem__}
    if decimal_comma:
        cells[float] = lambda value: str(value).replace(".", ",")
    while page := list(islice(rows, ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, delimiter=";" if decimal_comma else ",", lineterminator="\n").writerows(
            [cells[type(value)](value) if type(value) in cells else value for value in row] for row in page
        )
        yield text.getvalue()


@lru_cache(4096)
def _never_a_formula(text: str) -> str:
    """A spreadsheet would run a cell that begins like one. A bare carriage return would begin another cell."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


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
