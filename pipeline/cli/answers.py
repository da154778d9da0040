"""The commands that turn a run into tables and reports."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.serve import Run
from pipeline.console import say
from pipeline.exports.formats import SUFFIXES, WHY_EMPTY, Export, Format, chosen_format, encoding_of
from workers.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from pipeline.answers.question import Question

app = typer.Typer()

From = Annotated[str | None, typer.Option("--from", metavar="TIME", help="From here: 10m, 07:15 or 2026-03-02T07:15.")]
Until = Annotated[str | None, typer.Option("--until", metavar="TIME", help="Up to here.")]
Cameras = Annotated[list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this one. Repeat for more.")]
Classes = Annotated[list[str] | None, typer.Option("--class", metavar="NAME", help="Only this one. Repeat for more.")]
HEADING_LINES = {Format.CSV: 1, Format.CSV_SEMICOLON: 1, Format.JSON: 2, Format.GEOJSON: 2}
WRITTEN_SUFFIXES = {*SUFFIXES.values(), ".html", ".htm", ""}
OFFICE_SUFFIXES = {".doc", ".docx", ".ods", ".pdf", ".xls", ".xlsx"}
UNIT_S = {"": 60, "m": 60, "min": 60, "h": 3600, "d": 86_400, "s": 1}


@app.command()
def export(
    run: Run,
    what: Annotated[Export, typer.Argument(metavar="WHAT", help=f"One of: {', '.join(Export)}.")],
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write here, not to standard output.")
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default CSV, or what the name after --to suggests.")
    ] = None,
    interval: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="5m, 1h, 1d or all. By default 15m, and for od all.")
    ] = None,
    from_time: From = None,
    until_time: Until = None,
    cameras: Cameras = None,
    classes: Classes = None,
    by_class: Annotated[bool, typer.Option("--by-class/--all-classes", help="Of counts and turns.")] = True,
    source: Annotated[str | None, typer.Option(metavar="CAMERA[/LINE]", help="Travel times from here.")] = None,
    target: Annotated[str | None, typer.Option(metavar="CAMERA[/LINE]", help="Travel times to here.")] = None,
    direct: Annotated[bool, typer.Option("--direct", help="Travel times with no other camera between.")] = False,
    zones: Annotated[bool, typer.Option(help="Of od: cameras go by their zones' names.")] = True,
    sumo_ids: Annotated[
        Path | None, typer.Option(metavar="FILE.yaml", dir_okay=False, help="Your network's ids, for ours.")
    ] = None,
) -> None:
    """Write a run's counts, travel times, origin-destination table, journeys or sightings."""
    from pipeline.exports import writing
    from pipeline.exports.tables import Request, default_interval_s

    _check_target(to)
    form = chosen_format(what, form, to.suffix if to else "")
    if (source or target or direct) and what is not Export.TRAVEL_TIMES:
        raise InputError("--source, --target and --direct are for travel-times. Choose cameras with --camera.")
    if source and target and cameras:
        raise InputError("--source and --target already name both ends. Leave out --camera.")
    if sumo_ids and form is not Format.SUMO:
        raise InputError("--sumo-ids is for SUMO's files. Add --format sumo.")
    interval_s = _interval_s(interval) if interval else default_interval_s(what)
    with _answering(run) as store:
        question = _question(store, from_time, until_time, interval_s, cameras, classes)
        request = Request(
            question,
            by_class=by_class,
            source=source,
            target=target,
            direct=direct,
            zones=zones,
            sumo_ids=_ids(sumo_ids),
        )
        pieces = _noting_no_rows(writing.export(store, what, form, request), what, form)
        if to:
            writing.save(to, encoding_of(form), lambda file: file.writelines(pieces))
        else:
            sys.stdout.writelines(pieces)


@app.command()
def report(
    run: Run,
    to: Annotated[Path, typer.Option(metavar="FILE.html", dir_okay=False, help="Write it here.")] = Path("report.html"),
    title: Annotated[str, typer.Option(metavar="TEXT", help="Its heading.")] = "Traffic report",
    from_time: From = None,
    until_time: Until = None,
    cameras: Cameras = None,
    classes: Classes = None,
) -> None:
    """Write one HTML file with charts, turning diagrams and tables, to send to a client."""
    from pipeline.exports import writing
    from pipeline.report.page import report

    _check_target(to)
    with _answering(run) as store:
        page = report(store, _question(store, from_time, until_time, None, cameras, classes), title)
    writing.save(to, "utf-8", lambda file: file.writelines([page]))
    say(f"Wrote {to}")


def _ids(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    from pipeline.exports.sumo_ids import MAX_IDS_BYTES, parse_ids

    with path.open("rb") as file:
        return parse_ids(file.read(MAX_IDS_BYTES + 1))


def _noting_no_rows(pieces: Iterator[str], what: Export, form: Format) -> Iterator[str]:
    lines = 0
    for piece in pieces:
        lines += piece.count("\n")
        yield piece
    if lines <= HEADING_LINES.get(form, 0):
        say(f"There are no rows. {WHY_EMPTY.get(what, 'Nothing is stored for that time, camera and class.')}")


def _check_target(to: Path | None) -> None:
    from pipeline.store.layout import STORE_FILE

    if to and to.resolve().name.startswith(STORE_FILE):
        raise InputError(f"{to} is the name of a run's store. Give --to another name.")
    if to and to.suffix.lower() in OFFICE_SUFFIXES:
        raise InputError(
            f"crosscam writes no {to.suffix} files. Excel opens a .csv, and a browser prints a .html to PDF."
        )
    if to and to.is_file() and to.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(f"{to} exists, and is no kind of file that crosscam writes. Give --to another name.")
    if to and not to.parent.is_dir():
        raise InputError(f"{to.parent} is not a folder. Create it, or give --to another path.")


@contextmanager
def _answering(run: str) -> Iterator["Connection"]:
    """Markings that were changed just before a dashboard was stopped are applied first."""
    from pipeline.store.database import open_store
    from pipeline.store.settings import is_unfinished
    from pipeline.totals.markings import awaits_markings

    with closing(open_store(run)) as opened:
        with opened.reading() as store:
            waiting = awaits_markings(store)
        if waiting:
            from pipeline.runs.matching import apply_markings

            say("Markings have changed, so the run is being counted again first.")
            apply_markings(opened)
        with opened.reading() as store:
            if is_unfinished(store):
                say(f"{opened.name} is unfinished, so this is provisional. Run its command again to finish it.")
            yield store


def _interval_s(text: str) -> int | None:
    if text.strip().lower() == "all":
        return None
    if not (found := re.fullmatch(r"([0-9]{1,9}) ?([a-z]*)", text.strip().lower())) or found[2] not in UNIT_S:
        raise InputError(f"{text!r} is not an interval. Write 5m, 1h, 1d or all.")
    return int(found[1]) * UNIT_S[found[2]]


def _question(
    store: "Connection",
    from_time: str | None,
    until_time: str | None,
    interval_s: int | None,
    cameras: list[str] | None,
    classes: list[str] | None,
) -> "Question":
    from pipeline.answers.question import Question
    from pipeline.answers.reader import extent
    from pipeline.store.settings import time_zone

    def moment_s(text: str | None) -> float | None:
        if not text:
            return None
        from pipeline.site.slices import parse_moment

        if re.fullmatch(r"\s*[\d.]+\s*", text):
            raise InputError(
                f"{text!r} could mean several times. Write 07:00 for a time of day, or 7m for one elapsed."
            )
        stored = extent(store)
        return parse_moment(text, stored.from_s or 0, stored.until_s or 0, time_zone(store))

    return Question(moment_s(from_time), moment_s(until_time), interval_s, tuple(cameras or ()), tuple(classes or ()))
