"""A turning diagram. Arms lie in the order, and roughly the directions, in which the camera sees them."""

import cmath
import math
from collections import Counter
from xml.etree.ElementTree import Element

import numpy as np
from markupsafe import Markup

from pipeline.report import svg
from pipeline.report.charts import COLOURS
from pipeline.site.markings import Markings

WIDTH, HEIGHT, MOUTH_PX, ARM_PX, WIDEST_PX = 520.0, 460.0, 100.0, 178.0, 15.0
U_TURN_PX = 20.0
CENTRE = complex(WIDTH, HEIGHT) / 2
IN, OUT = 1, -1
COMPASS = {"east": 1, "south": 1j, "west": -1, "north": -1j}


def diagram(drawn: Markings, vehicles: Counter[tuple[str, str]], label: str) -> Markup:
    """Each arm's traffic comes in on its right. That is a convention of the drawing, whichever side it keeps."""
    drawing, ways = svg.canvas(WIDTH, HEIGHT, label), _directions(drawn)
    moves = [(start, end) for start in ways for end in ways if vehicles[start, end]]
    half_px = min(78.0, MOUTH_PX * math.tan(math.pi / max(len(ways), 3)) * 0.8)
    busiest = max([1, *(vehicles[move] for move in moves)])
    for way in ways.values():
        road = svg.points(CENTRE, CENTRE + way * ARM_PX)
        svg.shape(drawing, "polyline", "road", points=road, stroke_width=2 * half_px)
    svg.shape(drawing, "circle", "middle", cx=CENTRE.real, cy=CENTRE.imag, r=half_px)

    def lane(arm: str, other: str, side: int) -> complex:
        """Its offset from the arm's middle. The sharpest turn towards its own side has the kerb, so none cross."""
        others = [end if side == IN else start for start, end in moves if arm == (start if side == IN else end)]
        others.sort(key=lambda each: (-side * cmath.phase(ways[each] / ways[arm]) - 0.01) % math.tau, reverse=True)
        return ways[arm] * -1j * side * half_px * (0.08 + 0.88 * (others.index(other) + 0.5) / len(others))

    for start, end in sorted(moves, key=lambda move: -vehicles[move]):
        ends = (ways[start], lane(start, end, IN)), (ways[end], lane(end, start, OUT))
        count = vehicles[start, end]
        _arrow(
            drawing,
            list(ways).index(start) % COLOURS,
            *ends,
            1.2 + WIDEST_PX * count / busiest * min(1, 4 / len(ways)),
            count,
        )
    for name, way in ways.items():
        at = CENTRE + way * (ARM_PX + (12 if abs(way.real) > 0.7 else 24))
        anchor = "middle" if abs(way.real) <= 0.7 else "start" if way.real > 0 else "end"
        came, went = (sum(vehicles[move] for move in moves if move[side] == name) for side in (0, 1))
        lines = [f"in {came:,}", f"out {went:,}"] if anchor != "middle" else [f"in {came:,} · out {went:,}"]
        svg.text(
            drawing,
            "arm",
            at - 5j * len(lines),
            name if len(name) < 11 or anchor == "middle" else f"{name[:9]}…",
            anchor,
        )
        for number, words in enumerate(lines, 1):
            svg.text(drawing, "tick", at + (15 * number - 5 * len(lines)) * 1j, words, anchor)
    return svg.markup(drawing)


def _arrow(
    drawing: Element,
    colour: int,
    start: tuple[complex, complex],
    end: tuple[complex, complex],
    width: float,
    count: int,
) -> None:
    """Each end is an arm's direction, and the lane's offset from the arm's middle."""
    (way_in, lane_in), (way_out, lane_out) = start, end
    tail, mouth_in = (CENTRE + lane_in + way_in * far for far in (MOUTH_PX + 32, MOUTH_PX))
    mouth_out, base = (CENTRE + lane_out + way_out * far for far in (MOUTH_PX, MOUTH_PX + 36))
    pull = 0.45 * abs(mouth_out - mouth_in) + (U_TURN_PX if way_in == way_out else 0)
    bend = svg.points(mouth_in - way_in * pull, mouth_out - way_out * pull, mouth_out)
    course = f"M{svg.points(tail, mouth_in)}C{bend}L{svg.points(base)}"
    svg.shape(drawing, "path", f"move c{colour}", d=course, stroke_width=width)
    wing = way_out * 1j * (3 + 0.5 * width)
    svg.shape(
        drawing,
        "polygon",
        f"head c{colour}",
        points=svg.points(base + wing, base + way_out * (9 + width / 2), base - wing),
    )
    at = tail + way_in * 22
    upright = math.degrees(cmath.phase(way_in * (1 if way_in.real > 0.01 or way_in.imag < -0.99 else -1)))
    turned = svg.shape(drawing, "g", "", transform=f"translate({svg.points(at)}) rotate({upright:.0f})")
    svg.text(turned, "count", 4.5j, f"{count:,}")


def _directions(drawn: Markings) -> dict[str, complex]:
    """Arms that are named for the compass lie by it. Others are spread evenly, and turned to fit the picture."""
    lower = {name.lower() for name in drawn.arms}
    if lower <= COMPASS.keys() and len(lower) == len(drawn.arms):
        return {name: complex(COMPASS[name.lower()]) for name in drawn.arms}
    middles = np.array([complex(*np.mean(outline, 0)) for outline in drawn.arms.values()])
    angles = np.angle(middles - middles.mean())
    even = np.exp(2j * np.pi * np.argsort(np.argsort(angles)) / len(angles))
    turn = np.angle((np.exp(1j * angles) / even).sum())
    return dict(zip(drawn.arms, (even * 1j ** round(turn / (np.pi / 2))).tolist(), strict=True))
