"""A journey is a chain of links, and is named after its first sighting."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Link:
    """Two sightings of one vehicle, one after the other."""

    previous: str
    sighting: str
    journey: str
    confidence: float
