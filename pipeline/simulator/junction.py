"""A signalled four-arm junction with queues, filmed from a mast at one corner, and its true turning counts."""

from collections import Counter

import numpy as np

from pipeline.simulator.film import Town
from pipeline.simulator.streets import Lane, Streets
from pipeline.simulator.traffic import Trip
from pipeline.simulator.viewpoint import Viewpoint, project
from pipeline.site.markings import Line, Markings

STREETS = Streets(columns=1, rows=1, left_turns=True)
PER_LANE_HOUR = 260
MAST = Viewpoint((-24, -20, 20), (-2, -1.5, 0), 80)
SIZE = (1280, 720)
ARMS = ("west", "south", "east", "north")
"""Where traffic of each heading comes from."""
MOUTH_M = 11.0
"""From the junction's middle to the line across each arm, which lies between the stop line and the kerb."""


def town(seed: int, duration_s: float) -> Town:
    return Town.build(STREETS, seed, duration_s, PER_LANE_HOUR)


def markings() -> Markings:
    """As a user would draw them: one line across each arm, to count on and to stand for the arm."""
    lines = {}
    for heading, name in enumerate(ARMS):
        ends = [[*STREETS.beside(Lane(0, 0, heading, 0), MOUTH_M, side * MOUTH_M), 0] for side in (-1, 1)]
        pixels = project(MAST.projection(*SIZE), np.array(ends))[0]
        lines[name] = [(x, y) for x, y in (pixels / SIZE).round(3).tolist()]
    return Markings(
        arms=lines, lines={name: Line(points=ends, directions=("out", "in")) for name, ends in lines.items()}
    )


def true_turns(trips: list[Trip], from_s: float, until_s: float) -> Counter[tuple[str, str]]:
    """Of the vehicles that drove into the junction in that time."""
    turns: Counter[tuple[str, str]] = Counter()
    for trip in trips:
        inside = np.flatnonzero(abs(trip.places[:, :2]).max(1) < MOUTH_M)
        if len(inside) and from_s <= trip.times_s[inside[0]] < until_s:
            came, went = (round(trip.places[at, 2] / (np.pi / 2)) for at in (0, -1))
            turns[ARMS[came % 4], ARMS[(went + 2) % 4]] += 1
    return turns
