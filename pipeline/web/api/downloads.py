"""Exports and the report, as files."""

from collections.abc import Generator
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from pipeline.exports.formats import FORMATS, SUFFIXES, Export, Format, chosen_format, encoding_of
from pipeline.exports.tables import Request
from pipeline.exports.writing import export
from pipeline.report.page import report
from pipeline.web.api.totals import Asked, Direct, Place, refuse_while_recounting
from pipeline.web.served import Site

router = APIRouter(tags=["Downloads"])
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".geojson": "application/geo+json",
    ".xml": "application/xml",
    ".txt": "text/plain",
    ".jsonl": "application/jsonl",
}


@router.get("/exports")
def formats() -> dict[Export, tuple[Format, ...]]:
    """The formats of each export. The first is its default."""
    return FORMATS


@router.get("/export/{what}", response_class=StreamingResponse)
def download(
    site: Site,
    what: Export,
    asked: Asked,
    form: Annotated[Format | None, Query(alias="format")] = None,
    by_class: bool = True,
    source: Place = None,
    target: Place = None,
    direct: Direct = False,
    zones: bool = True,
) -> StreamingResponse:
    """What `crosscam export` writes, whole and as a stream. `od` too goes by `interval_s`."""
    chosen = chosen_format(what, form)
    request = Request(asked, by_class=by_class, source=source, target=target, direct=direct, zones=zones)

    def pieces() -> Generator[str]:
        with site.store.reading() as store:
            refuse_while_recounting(store)
            yield from export(store, what, chosen, request)

    # Bad input shows with the first piece, while there is still time for an error's status.
    rest, suffix = pieces(), SUFFIXES[chosen]
    first = next(rest, "").encode(encoding_of(chosen))
    content = chain[bytes | str]([first], rest)
    return StreamingResponse(
        content, 200, _saved_as(f"{what}{suffix}"), MEDIA_TYPES[suffix], BackgroundTask(rest.close)
    )


@router.get("/report", response_class=Response)
def download_report(
    site: Site, asked: Asked, title: Annotated[str, Query(max_length=200)] = "Traffic report"
) -> Response:
    """What `crosscam report` writes: one HTML file."""
    with site.store.reading() as store:
        refuse_while_recounting(store)
        return Response(report(store, asked, title), headers=_saved_as("report.html"), media_type="text/html")


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
