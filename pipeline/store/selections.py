"""Chooses single sightings by time, camera and class."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func

from pipeline.store.schema import sightings

UNKNOWN = "unknown"
"""The class, or the direction, of a sighting that gives none."""


@dataclass(frozen=True, slots=True)
class Selection:
    """By each sighting's end. What is left empty selects all."""

    from_s: float | None = None
    until_s: float | None = None
    cameras: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.from_s is not None:
            yield sightings.c.end >= self.from_s
        if self.until_s is not None:
            yield sightings.c.end < self.until_s
        if self.cameras:
            yield sightings.c.camera.in_(self.cameras)
        if self.classes:
            yield func.coalesce(sightings.c.vehicle_class, UNKNOWN).in_(self.classes)


EVERY = Selection()
