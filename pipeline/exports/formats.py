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
    JSON = "json"
    GEOJSON = "geojson"
    SUMO = "sumo"
    AI_CITY = "ai-city"
    JSON_LINES = "jsonl"


_CSV = (Format.CSV, Format.CSV_SEMICOLON)
_TABLE = (*_CSV, Format.JSON, Format.JSON_LINES)
FORMATS = {
    Export.COUNTS: (*_TABLE, Format.GEOJSON, Format.SUMO),
    Export.TURNS: (*_TABLE, Format.GEOJSON, Format.SUMO),
    Export.PEAK_HOURS: (*_TABLE, Format.GEOJSON),
    Export.TRAVEL_TIMES: (*_TABLE, Format.GEOJSON),
    Export.OD: (*_TABLE, Format.GEOJSON, Format.SUMO),
    Export.JOURNEYS: (*_TABLE, Format.AI_CITY),
    Export.SIGHTINGS: (Format.JSON_LINES,),
}
"""The first of each is its default."""
SUFFIXES = {
    Format.CSV: ".csv",
    Format.CSV_SEMICOLON: ".csv",
    Format.JSON: ".json",
    Format.GEOJSON: ".geojson",
    Format.SUMO: ".xml",
    Format.AI_CITY: ".txt",
    Format.JSON_LINES: ".jsonl",
}
SUGGESTED = {SUFFIXES[form]: form for form in (Format.CSV, Format.JSON, Format.JSON_LINES, Format.GEOJSON, Format.SUMO)}
WHY_EMPTY = {
    Export.TURNS: "Turns need a camera with arms, and sightings in the time asked for.",
    Export.PEAK_HOURS: "A peak hour needs four whole quarters of an hour in a row.",
    Export.TRAVEL_TIMES: "Travel times need journeys with both ends among the cameras, in the time asked for.",
    Export.OD: "The table needs journeys with both ends among the cameras, in the time asked for.",
}


def chosen_format(what: Export, form: Format | None, suffix: str = "") -> Format:
    """The one that is asked for, or else the one that a file's name suggests."""
    form = form or SUGGESTED.get(suffix.lower(), FORMATS[what][0])
    if form not in FORMATS[what]:
        raise InputError(f"{what} can't be exported as {form}. Give --format one of: {', '.join(FORMATS[what])}.")
    return form


def encoding_of(form: Format) -> str:
    """Of a file. Without the byte-order mark, Excel would misread names that aren't ASCII."""
    return "utf-8-sig" if form in _CSV else "utf-8"
