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


def take_over(store: Connection, district: int) -> tuple[Term, int | None, bytes | None]:
    """The new term, the offset in Kafka to read on from, and the tenures."""
    insert_rows(store, districts, ("number", "term"), [(district, 0)])
    store.execute(districts.update().filter_by(number=district).values(term=districts.c.term + 1))
    row = store.execute(select(districts).filter_by(number=district)).one()
    return Term(district, row.term), row.next_offset, row.tenures
