"""Cameras whose sightings lie apart in time from the rest of the site's, as those of a wrong clock do."""

from collections.abc import Mapping
from dataclasses import dataclass

from topology.graph.travel_time import MAX_TRAVEL_S
from topology.watermark import WRONG_CLOCK_S


@dataclass(frozen=True, slots=True)
class Stray:
    camera: str
    ahead_s: float
    """Its first sighting, less the first of the largest group of cameras."""
    left_out: bool
    """No other camera comes within a day of it. It has nothing to link to, and would only upset their learning."""


def strays(spans_s: Mapping[str, tuple[float, float]]) -> list[Stray]:
    """From each camera's first and last time. Those outside the largest group that vehicles could pass between."""
    main = max(_groups(spans_s, MAX_TRAVEL_S), key=len, default=[])
    alone = {group[0] for group in _groups(spans_s, WRONG_CLOCK_S) if len(group) == 1}
    return [
        Stray(camera, spans_s[camera][0] - spans_s[main[0]][0], camera in alone and len(main) > 1)
        for camera in sorted(spans_s.keys() - main)
    ]


def _groups(spans_s: Mapping[str, tuple[float, float]], gap_s: float) -> list[list[str]]:
    groups: list[list[str]] = []
    until_s = float("-inf")
    for camera, (first_s, last_s) in sorted(spans_s.items(), key=lambda item: item[::-1]):
        if first_s > until_s + gap_s:
            groups.append([])
        groups[-1].append(camera)
        until_s = max(until_s, last_s)
    return groups
