"""Each camera's place, state and latest picture."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from pipeline.store.rows import put_row
from pipeline.store.schema import cameras
from workers.camera.status import State, Status

UNWATCHED = "No worker reports on it."
SILENT_S = 60.0
"""A live camera's worker reports every ten seconds. After this long without, nobody is watching it."""


@dataclass(frozen=True, slots=True)
class StoredCamera:
    name: str
    latitude: float | None = None
    longitude: float | None = None
    bearing: float | None = None
    state: State | None = None
    """None on recordings, and once a camera has left the site file."""
    since_s: float | None = None
    detail: str | None = None
    heard_s: float | None = None
    picture_s: float | None = None
    """When its picture was taken, if it has one."""
    boxes: list[list[float]] | None = None


def stored_cameras(store: Connection, now_s: float) -> list[StoredCamera]:
    """In the order of their names. One that has fallen silent is down."""
    found = []
    for row in store.execute(select(*cameras.c[StoredCamera.__match_args__]).order_by(cameras.c.name)).mappings():
        fields = {**row, "state": row["state"] and State(row["state"])}
        if row["state"] and now_s - row["heard_s"] > SILENT_S:
            fields |= {"state": State.DOWN, "since_s": row["heard_s"], "detail": UNWATCHED}
        found.append(StoredCamera(**fields))
    return found


def camera_picture(store: Connection, name: str) -> bytes | None:
    return store.scalar(select(cameras.c.picture).where(cameras.c.name == name))


def place_camera(store: Connection, name: str, location: tuple[float, float] | None, bearing: float | None) -> None:
    latitude, longitude = location or (None, None)
    put_row(store, cameras, name=name, latitude=latitude, longitude=longitude, bearing=bearing)


def expect_cameras(store: Connection, names: Collection[str], now_s: float) -> None:
    """Those of a live site. Each is down until it is heard from, and any other has no state."""
    listed, unheard = cameras.c.name.in_(list(names)), {"since_s": now_s, "heard_s": now_s, "detail": UNWATCHED}
    store.execute(cameras.update().where(listed, cameras.c.state.is_(None)).values(state=State.DOWN.value, **unheard))
    store.execute(cameras.update().where(~listed).values(state=None, since_s=None, detail=None))


def save_picture(store: Connection, name: str, picture: bytes, taken_s: float, boxes: object) -> None:
    put_row(store, cameras, name=name, picture=picture, picture_s=taken_s, boxes=boxes)


def save_status(store: Connection, status: Status, heard_s: float) -> None:
    state = {"state": status.state.value, "since_s": status.since, "detail": status.detail}
    put_row(store, cameras, name=status.camera, heard_s=heard_s, **state)
    if status.picture:
        # A picture is erased by its time, so a sender's clock must not put that off.
        save_picture(store, status.camera, status.picture, min(status.at, heard_s), status.boxes)
