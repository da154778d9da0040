"""Recent sightings of one embedding space, as columns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from topology.arrays import Embeddings, Floats, Indices, Mask
from topology.gates import Gates
from topology.sighting import Sighting

RATE_SPAN_S = 300.0
MIN_RATE_SPAN_S = 60.0


@dataclass(frozen=True, slots=True)
class Window:
    """Rows are in the order of `ends_s`."""

    ids: list[str]
    ends_s: Floats
    entries: Indices
    exits: Indices
    looks: Embeddings

    @classmethod
    def of(cls, sightings: list[Sighting], gates: Gates) -> Self:
        entries, exits = np.array([gates.used_by(sighting) for sighting in sightings]).T.copy()
        ends_s = np.array([sighting.end for sighting in sightings])
        looks = unit_rows(np.stack([sighting.looks() for sighting in sightings]))
        return cls([sighting.id for sighting in sightings], ends_s, entries, exits, looks)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        ids = [name for part in parts for name in part.ids]
        columns = [np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)[1:]]
        order = np.argsort(columns[0], kind="stable")
        return cls([ids[row] for row in order.tolist()], *(column[order] for column in columns))

    def __len__(self) -> int:
        return len(self.ids)

    def since(self, time_s: float) -> "Window":
        first = np.searchsorted(self.ends_s, time_s)
        return Window(
            self.ids[first:], self.ends_s[first:], self.entries[first:], self.exits[first:], self.looks[first:]
        )

    def rows_between(
        self, by_gate: Indices, gates: Indices, from_s: Floats, until_s: Floats
    ) -> tuple[Indices, Indices, Indices]:
        """An order of the rows, and in it the first and last + 1 that used each gate in each span of time."""
        order = np.argsort(by_gate, kind="stable")
        keys = by_gate[order] * len(self) + order
        first, last = (
            np.searchsorted(keys, gates * len(self) + np.searchsorted(self.ends_s, at)) for at in (from_s, until_s)
        )
        return order, first, last

    def arrivals_per_s(self, chosen: Mask) -> Floats:
        """The recent flow through the entry of each chosen sighting."""
        ends_s = self.ends_s[chosen]
        _, first, last = self.rows_between(self.entries, self.entries[chosen], ends_s - RATE_SPAN_S, ends_s)
        earliest_s = self.ends_s[np.searchsorted(self.ends_s, ends_s - RATE_SPAN_S)]
        return (last - first + 2) / np.maximum(ends_s - earliest_s, MIN_RATE_SPAN_S)


def unit_rows(rows: Embeddings) -> Embeddings:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-9))
