"""Which matcher has each district, and how far it has read."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from pipeline.store.rows import insert_rows
from pipeline.store.schema import districts
from workers.errors import InputError


class SupersededError(InputError):
    """Another matcher has taken the district over."""


@dataclass(frozen=True, slots=True)
class Term:
    """One matcher's time in charge of a district."""

    district: int
    number: int

    def confirm(self, store: Connection, **changes: object) -> None:
        """Every transaction of the matcher's begins with this, so one that has been replaced writes nothing."""
        update = districts.update().filter_by(number=self.district, term=self.number)
        if not store.execute(update.values(term=self.number, **changes)).rowcount:
            raise SupersededError("Another crosscam has taken over this store. Run one, or use Kafka for several.")


def take_over(store: Connection, district: int, topic: str | None) -> tuple[Term, int | None, bytes | None]:
    """The new term, the offset in Kafka to read on from, and the ownership. An offset in another topic is dropped."""
    insert_rows(store, districts, ("number", "term"), [(district, 0)])
    row = store.execute(select(districts).filter_by(number=district)).one()
    next_offset = row.next_offset if row.topic == topic else None
    changes = {"term": row.term + 1, "topic": topic, "next_offset": next_offset}
    store.execute(districts.update().filter_by(number=district).values(changes))
    return Term(district, row.term + 1), next_offset, row.ownership


def note_saved(store: Connection, district: int, now_s: float) -> None:
    store.execute(districts.update().filter_by(number=district).values(saved_s=now_s))


def saved_before(store: Connection, time_s: float) -> list[int]:
    return list(store.scalars(select(districts.c.number).where(districts.c.saved_s < time_s)))
