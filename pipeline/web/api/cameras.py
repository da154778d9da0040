"""Cameras, their pictures, and what the user draws on them."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Response
from sqlalchemy import Connection

from pipeline.answers.reader import unknown_name
from pipeline.site.markings import Markings, Zones
from pipeline.store.cameras import StoredCamera, camera_picture
from pipeline.totals.markings import BLANK, set_markings, set_zones, stored_markings, stored_zones
from pipeline.web.api.paging import Cursor, Limit, Name, Page, page_of
from pipeline.web.served import Shared, all_cameras

router = APIRouter(tags=["Cameras"])


@router.get("/cameras")
def cameras(site: Shared, cursor: Cursor = None, limit: Limit = 1000) -> Page[StoredCamera]:
    """Every camera with its place, its state and the boxes of its picture."""
    with site.store.reading() as store:
        return page_of(all_cameras(store), cursor, limit)


@router.get("/camera")
def camera(site: Shared, name: Name) -> StoredCamera:
    """One of those."""
    with site.store.reading() as store:
        return _named(store, name)


@router.get("/camera/picture", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def picture(site: Shared, name: Name, taken_s: float | None = None) -> Response:
    """Its latest picture, as a JPEG in which no plate is legible. With `taken_s`, a browser may keep it for a while."""
    with site.store.reading() as store:
        content = camera_picture(store, name)
    if content is None:
        raise HTTPException(404, f"There is no picture of {name!r}.")
    return Response(
        content, headers={"Cache-Control": "private, max-age=600"} if taken_s else {}, media_type="image/jpeg"
    )


@router.get("/camera/markings")
def markings(site: Shared, name: Name) -> Markings:
    """Its counting lines, arms and ignored areas. Points are fractions of the picture, from the top left."""
    with site.store.reading() as store:
        return stored_markings(store).get(_named(store, name).name, BLANK)


@router.put("/camera/markings", status_code=204)
def replace_markings(site: Shared, name: Name, drawn: Markings) -> None:
    """Replaces them. What is stored is then counted again, while the site's `recounting` is true."""
    with site.store.editing() as store:
        set_markings(store, {_named(store, name).name: drawn})
    site.recounter.start()


@router.get("/lines")
def lines(site: Shared) -> dict[str, list[str]]:
    """The names of each camera's counting lines, for the cameras that have markings."""
    with site.store.reading() as store:
        return {camera: list(drawn.lines) for camera, drawn in stored_markings(store).items()}


@router.get("/zones")
def zones(site: Shared) -> dict[str, list[str]]:
    """Each zone's cameras. Origins and destinations go by zone."""
    with site.store.reading() as store:
        return stored_zones(store)


@router.put("/zones", status_code=204)
def replace_zones(site: Shared, zones: Annotated[Zones, Body()]) -> None:
    """Replaces them all, with an object like `{"north": ["camera", "camera"]}`."""
    with site.store.editing() as store:
        names = {camera.name for camera in all_cameras(store)}
        if unknown := [name for members in zones.values() for name in members if name not in names]:
            raise unknown_name("camera", unknown[0], names)
        set_zones(store, zones)


def _named(store: Connection, name: str) -> StoredCamera:
    known = {camera.name: camera for camera in all_cameras(store)}
    if name not in known:
        raise HTTPException(404, str(unknown_name("camera", name, known)))
    return known[name]
