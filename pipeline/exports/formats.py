"""What can be exported, and as what. The command line reads this, so it imports nothing heavy."""

from enum import StrEnum

from workers.errors import InputError


class Export(StrEnum):
    COUNTS = "counts"
    TURNS = "turns"
    PEAK_HOURS = "peak-hours"
    TRAVEL_TIMES = "travel-times"
    OD = "od"
    JOURNEYS = "journeys"
    SIGHTINGS = "sightings"


class Format(StrEnum):
    CSV = "csv"
    CSV_SEMICOLON = "csv-semicolon"
    """For Excel where the decimal mark is a comma."""
    GEOJSON = "geojson"
    SUMO = "sumo"
    AI_CITY = "ai-city"
    JSON_LINES = "jsonl"


_CSV = (Format.CSV, Format.CSV_SEMICOLON)
FORMATS = {
    Export.COUNTS: (*_CSV, Format.GEOJSON, Format.SUMO),
    Export.TURNS: (*_CSV, Format.GEOJSON, Format.SUMO),
    Export.PEAK_HOURS: (*_CSV, Format.GEOJSON),
    Export.TRAVEL_TIMES: (*_CSV, Format.GEOJSON),
    Export.OD: (*_CSV, Format.GEOJSON, Format.SUMO),
    Export.JOURNEYS: (*_CSV, Format.AI_CITY),
    Export.SIGHTINGS: (Format.JSON_LINES,),
}
"""The first of each is its default."""
SUFFIXES = {
    Format.CSV: ".csv",
    Format.CSV_SEMICOLON: ".csv",
    Format.GEOJSON: ".geojson",
    Format.SUMO: ".xml",
    Format.AI_CITY: ".txt",
    Format.JSON_LINES: ".jsonl",
}


WHY_EMPTY = {
    Export.TURNS: "Turns need a camera with arms, and sightings in the time asked for.",
    Export.PEAK_HOURS: "A peak hour needs four whole quarters of an hour in a row.",
    Export.TRAVEL_TIMES: "Travel times need journeys with both ends among the cameras, in the time asked for.",
    Export.OD: "The table needs journeys with both ends among the cameras, in the time asked for.",
}


def chosen_format(what: Export, form: Format | None, suffix: str = "") -> Format:
    """The one that is asked for, or else the one that a file's name suggests."""
    form = form or {".csv": Format.CSV, ".geojson": Format.GEOJSON, ".xml": Format.SUMO}.get(
        suffix.lower(), FORMATS[what][0]
    )
    if form not in FORMATS[what]:
        raise InputError(f"{what} can't be exported as {form}. Give --format one of: {', '.join(FORMATS[what])}.")
    return form


def encoding_of(form: Format) -> str:
    """Of a file. Without the byte-order mark, Excel would misread names that aren't ASCII."""
    return "utf-8-sig" if form in _CSV else "utf-8"
