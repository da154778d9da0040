"""How far each stretch of footage has been watched, and which records came from it."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, Text, bindparam, cast, select

from pipeline.store.log import PAGE, decode_sighting, last_position, sighting_row
from pipeline.store.schema import heartbeats, sightings, stretches
from workers.camera.messages import Bookmark, Finished, Job
from workers.sources.stretch import Stretch

_LOGS = (sightings, heartbeats)


@dataclass(frozen=True, slots=True)
class StoredStretch:
    number: int
    stretch: Stretch
    done_s: float
    finished: bool
    problems: list[str]


def stored_stretches(store: Connection) -> list[StoredStretch]:
    columns = (stretches.c.number, stretches.c.plan, stretches.c.done_s, stretches.c.finished, stretches.c.problems)
    rows = store.execute(select(*columns).order_by(stretches.c.number))
    return [StoredStretch(number, msgspec.msgpack.decode(plan, type=Stretch), *rest) for number, plan, *rest in rows]


def add_stretch(store: Connection, stretch: Stretch) -> None:
    store.execute(stretches.insert().values(plan=msgspec.msgpack.encode(stretch)))


def drop_stretch(store: Connection, number: int) -> None:
    for table in _LOGS:
        store.execute(table.delete().where(table.c.stretch == number))
    store.execute(stretches.delete().where(stretches.c.number == number))


def replan_stretch(store: Connection, number: int, stretch: Stretch, *, finished: bool) -> None:
    _update(store, number, plan=msgspec.msgpack.encode(stretch), finished=finished)


def mark(store: Connection, number: int, progress: Bookmark | Finished) -> None:
    if isinstance(progress, Finished):
        _update(store, number, finished=True, problems=list(progress.problems))
        return
    _update(store, number, state=progress.state, done_s=progress.done_s, position=last_position(store))


def rewind(store: Connection, stored: StoredStretch) -> Job:
    """Take back what the stretch gave after its last bookmark. The job that resumes from there gives it again."""
    query = select(stretches.c.position, stretches.c.state).where(stretches.c.number == stored.number)
    position, state = store.execute(query).one()
    for table in _LOGS:
        store.execute(table.delete().where(table.c.stretch == stored.number, table.c.position > position))
    return Job(stored.number, stored.stretch, state, stored.done_s)


def move_records(store: Connection, moves: dict[int, tuple[str, float]]) -> None:
    """Give each of these stretches' records another camera name, and shift them by so many seconds."""
    for number in moves:
        # Ids are unique, and one stretch's new ids may be another's old ones.
        store.execute(
            sightings.update().where(sightings.c.stretch == number).values(id=cast(sightings.c.position, Text))
        )
    for number, (camera, shift_s) in moves.items():
        query = select(sightings.c.position, sightings.c.record).where(sightings.c.stretch == number)
        position = 0
        while page := store.execute(
            query.where(sightings.c.position > position).order_by("position").limit(PAGE)
        ).all():
            rows = [sighting_row(decode_sighting(record).moved(camera, shift_s)) | {"at": at} for at, record in page]
            store.execute(sightings.update().where(sightings.c.position == bindparam("at")), rows)
            position = page[-1].position
        shifted = {column.name: column + shift_s for column in (heartbeats.c.watched_from, heartbeats.c.watched_until)}
        store.execute(heartbeats.update().where(heartbeats.c.stretch == number).values(camera=camera, **shifted))


def _update(store: Connection, number: int, **values: object) -> None:
    store.execute(stretches.update().where(stretches.c.number == number).values(**values))
