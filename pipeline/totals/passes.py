"""What each sighting did in its own picture, by its camera's markings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, chain, pairwise
from typing import Self

import msgspec
import numpy as np
from msgspec import Struct

from pipeline.site.markings import Markings
from pipeline.totals import geometry
from pipeline.totals.catalogue import Catalogue, Label, LabelKind
from pipeline.totals.geometry import Points, points_of
from pipeline.totals.table import HEADING_STEPS, NO_HEADING, Kind, Totals, TotalsByKind
from topology.arrays import Floats, Indices, Mask, joined, taken
from topology.sighting import Sighting


class Trace(Struct, gc=False, rename={"vehicle_class": "class"}):
    """The part of a sighting that totals need. It decodes several times faster than the whole."""

    camera: str
    start: float
    end: float
    path: list[tuple[float, float]] | None = None
    path_s: list[float] | None = None
    vehicle_class: str | None = None
    pose: tuple[float, float, float, float] | None = None
    cut_short: bool = False


decode_trace = msgspec.msgpack.Decoder(Trace).decode


@dataclass(frozen=True, slots=True)
class Shapes:
    """Paths or areas, end to end, as geometry.py takes them."""

    points: Points
    bounds: Indices

    @classmethod
    def of(cls, shapes: Sequence[Sequence[tuple[float, float]]]) -> Self:
        return cls(points_of(list(chain.from_iterable(shapes))), np.array([0, *accumulate(map(len, shapes))]))


@dataclass(frozen=True, slots=True)
class Crossings:
    rows: Indices
    lines: Indices
    directions: Indices
    times_s: Floats


NO_CROSSINGS = Crossings(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))


@dataclass(frozen=True, slots=True)
class Passes:
    """A row for each sighting. Cameras, classes, lines, directions and arms are the catalogue's labels."""

    cameras: Indices
    ends_s: Floats
    classes: Indices
    headings: Indices
    counted: Mask
    """False in an ignored area."""
    cut_short: Mask
    at_junction: Mask
    arms: Indices
    """Rows x (in, out)."""
    crossings: Crossings

    def totals(self) -> TotalsByKind:
        passes = Totals.of(self.cameras, self.ends_s, self.classes, steps=self.headings)
        turns = Totals.of(self.cameras, self.ends_s, self.classes, sources=self.arms[:, 0], targets=self.arms[:, 1])
        over = self.crossings
        crossings = Totals.of(
            self.cameras[over.rows], over.times_s, self.classes[over.rows], sources=over.lines, targets=over.directions
        )
        return [
            (Kind.PASSES, passes.where(self.counted)),
            (Kind.TURNS, turns.where(self.counted & self.at_junction)),
            (Kind.CROSSINGS, crossings),
        ]


def passes_of(traces: Sequence[Trace], markings: Mapping[str, Markings], catalogue: Catalogue) -> Passes:
    counted, at_junction = np.ones(len(traces), bool), np.zeros(len(traces), bool)
    arms, crossings = np.zeros((len(traces), 2), np.intp), [NO_CROSSINGS]
    for camera, every in _rows_by_camera(traces, markings).items():
        drawn, rows = markings[camera], np.array([row for row in every if traces[row].path], np.intp)
        paths = Shapes.of([traces[row].path or [] for row in rows.tolist()])
        if drawn.ignore:
            counted[rows] = ~_ignored(paths, drawn.ignore)
        if drawn.arms:
            at_junction[every], arms[rows] = True, _arms(paths, camera, drawn, catalogue)
        if drawn.lines:
            crossings += _crossings(traces, rows, paths, camera, drawn, catalogue)
            # Those with no path can't be put on a line, and must not vanish.
            bare = np.setdiff1d(every, rows)
            unnamed, ends_s = np.zeros_like(bare), np.array([traces[row].end for row in bare.tolist()])
            crossings.append(Crossings(bare, unnamed, unnamed, ends_s))
    crossed = reduce(joined, crossings)
    return Passes(
        catalogue.numbers_of(LabelKind.CAMERA, [each.camera for each in traces]),
        np.array([each.end for each in traces]),
        catalogue.numbers_of(LabelKind.CLASS, [each.vehicle_class for each in traces]),
        _headings(traces),
        counted,
        np.array([each.cut_short for each in traces], bool),
        at_junction,
        arms,
        taken(crossed, counted[crossed.rows]),
    )


def is_ignored(sighting: Sighting, ignored: Mapping[str, list[list[tuple[float, float]]]]) -> bool:
    """`ignored` has each camera's ignored areas, as `markings.ignored_areas` gives them."""
    areas = ignored.get(sighting.camera)
    return bool(areas and sighting.path and _ignored(Shapes.of([sighting.path]), areas)[0])


def _arms(paths: Shapes, camera: str, drawn: Markings, catalogue: Catalogue) -> Indices:
    outlines = [points_of(outline) for outline in drawn.arms.values()]
    centre = complex(np.mean([outline.mean() for outline in outlines])) if len(outlines) > 1 else 0.5 + 0.5j
    areas = [geometry.beyond(outline, centre) if len(outline) == 2 else outline for outline in outlines]
    bounds = np.array([0, *accumulate(map(len, areas))])
    used = geometry.arms_used(paths.points, paths.bounds, np.concatenate(areas), bounds)
    labels = np.array([catalogue.number(Label(LabelKind.ARM, name, camera)) for name in drawn.arms])
    return np.where(used == geometry.NO_AREA, 0, labels[used])


def _crossings(
    traces: Sequence[Trace], rows: Indices, paths: Shapes, camera: str, drawn: Markings, catalogue: Catalogue
) -> Iterator[Crossings]:
    """Of each line. `paths` are those of these rows."""
    times_s = np.fromiter(chain.from_iterable(_times_s(traces[row]) for row in rows.tolist()), float)
    for name, line in drawn.lines.items():
        crossed_s = geometry.crossing_times_s(paths.points, times_s, paths.bounds, points_of(line.points))
        found, ways = np.nonzero(~np.isnan(crossed_s))
        lines = np.full(len(found), catalogue.number(Label(LabelKind.LINE, name, camera)))
        directions = catalogue.numbers_of(LabelKind.DIRECTION, line.direction_names())[ways]
        yield Crossings(rows[found], lines, directions, crossed_s[found, ways])


def _ignored(paths: Shapes, outlines: list[list[tuple[float, float]]]) -> Mask:
    areas = Shapes.of(outlines)
    return geometry.mostly_inside(paths.points, paths.bounds, areas.points, areas.bounds)


def _rows_by_camera(traces: Sequence[Trace], markings: Mapping[str, Markings]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, trace in enumerate(traces if markings else ()):
        if trace.camera in markings:
            rows[trace.camera].append(row)
    return rows


def _times_s(trace: Trace) -> list[float]:
    """When it was at each point of its path. Where that isn't given, it went at an even pace."""
    path, span_s = trace.path or [], trace.end - trace.start
    if trace.path_s and len(trace.path_s) == len(path) and all(0 <= at <= span_s + 0.01 for at in trace.path_s):
        return [min(trace.start + at, trace.end) for at in trace.path_s]
    walked = [0.0, *accumulate(math.dist(*ends) for ends in pairwise(path))]
    return [trace.start + span_s * far / (walked[-1] or 1) for far in walked]


def _headings(traces: Sequence[Trace]) -> Indices:
    """From the first point of each path to its last. The pose stands in for a missing path."""
    moves = np.array([_move(each) for each in traces], complex)
    known = np.isfinite(moves) & (moves != 0)
    steps = np.round(np.angle(np.where(known, moves, 1)) / (2 * np.pi) * HEADING_STEPS).astype(np.intp) % HEADING_STEPS
    return np.where(known, steps, NO_HEADING)


def _move(trace: Trace) -> complex:
    if path := trace.path:
        return complex(path[-1][0] - path[0][0], path[-1][1] - path[0][1])
    front, rear, left, right = trace.pose or (0, 0, 0, 0)
    return complex(right - left, front - rear)
