"""A journey is a chain of links, and is named after its first sighting."""

from typing import NamedTuple

REASONS = ("looks", "timing", "direction", "path")


class Link(NamedTuple):
    """Two sightings of one vehicle, one after the other. The last four fields say why, as log-likelihood ratios."""

    sighting: str
    previous: str
    journey: str
    step: int
    """1 for a journey's first link."""
    confidence: float
    looks: float
    timing: float
    direction: float
    path: float
