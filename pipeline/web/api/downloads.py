"""Exports and the report, as files."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import Annotated
from weakref import WeakSet

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection, event
from sqlalchemy.engine.interfaces import DBAPICursor
from starlette.types import Send

from pipeline.exports.formats import FORMATS, SUFFIXES, Export, Format, chosen_format, encoding_of
from pipeline.exports.sumo_ids import parse_ids
from pipeline.exports.tables import Request
from pipeline.exports.writing import export
from pipeline.report.page import report
from pipeline.web.api.totals import Asked, Direct, Place
from pipeline.web.served import MOST_DOWNLOADS, Shared

router = APIRouter(tags=["Downloads"])
WAIT_FOR_DOWNLOAD_S, STALLED_S = 1.0, 60.0
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".json": "application/json",
    ".geojson": "application/geo+json",
    ".xml": "application/xml",
    ".txt": "text/plain",
    ".jsonl": "application/jsonl",
}


@router.get("/exports")
def formats() -> dict[Export, tuple[Format, ...]]:
    """The formats of each export. The first is its default."""
    return FORMATS


class _Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        """A client that stops reading is cut off. It would hold its turn, and keep SQLite from overwriting."""
        with suppress(TimeoutError):
            await super().stream_response(lambda message: asyncio.wait_for(send(message), STALLED_S))


@contextmanager
def _closing_cursors(store: Connection) -> Iterator[None]:
    """A client may leave halfway. In SQLite, its query would pin the connection to the past even after a rollback."""
    cursors: WeakSet[DBAPICursor] = WeakSet()
    event.listen(store, "after_cursor_execute", lambda _, cursor, *__: cursors.add(cursor))
    try:
        yield
    finally:
        for cursor in list(cursors):
            cursor.close()


def _download_store(site: Shared) -> Iterator[Connection]:
    """A download holds one of the store's few connections for as long as its client takes."""
    if not site.downloads.acquire(timeout=WAIT_FOR_DOWNLOAD_S):
        raise HTTPException(429, f"{MOST_DOWNLOADS} downloads are under way. Try again when one is done.")
    try:
        with site.store.reading() as store, _closing_cursors(store):
            yield store
    finally:
        site.downloads.release()


async def _request(
    asked: Asked,
    by_class: bool = True,
    source: Place = None,
    target: Place = None,
    direct: Direct = False,
    zones: bool = True,
) -> Request:
    return Request(asked, by_class=by_class, source=source, target=target, direct=direct, zones=zones)


DownloadStore = Annotated[Connection, Depends(_download_store)]
Requested = Annotated[Request, Depends(_request)]


@router.get("/export/{what}", response_class=StreamingResponse)
def download(
    store: DownloadStore, what: Export, request: Requested, form: Annotated[Format | None, Query(alias="format")] = None
) -> StreamingResponse:
    """What `crosscam export` writes, whole and as a stream."""
    return _streamed(store, what, chosen_format(what, form), request)


@router.post("/export/{what}", response_class=StreamingResponse)
def download_for_sumo(
    store: DownloadStore,
    what: Export,
    request: Requested,
    ids: Annotated[bytes, Body(media_type="application/yaml", description="One `OUR_ID: YOUR_ID` a line.")],
) -> StreamingResponse:
    """The same in SUMO's format, with the ids of your own network, as `--sumo-ids` gives it."""
    return _streamed(store, what, Format.SUMO, replace(request, sumo_ids=parse_ids(ids)))


@router.get("/report", response_class=Response)
def download_report(
    store: DownloadStore, asked: Asked, title: Annotated[str, Query(max_length=200)] = "Traffic report"
) -> Response:
    """What `crosscam report` writes: one HTML file."""
    return Response(report(store, asked, title), headers=_saved_as("report.html"), media_type="text/html")


def _streamed(store: Connection, what: Export, form: Format, request: Request) -> StreamingResponse:
    pieces, suffix = export(store, what, form, request), SUFFIXES[form]
    content = chain[bytes | str](["".encode(encoding_of(form))], pieces)
    return _Download(content, headers=_saved_as(f"{what}{suffix}"), media_type=MEDIA_TYPES[suffix])


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
