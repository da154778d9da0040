"""Counts by camera, direction and class: across its lines if it has any, and otherwise through its picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader
from pipeline.answers.series import Series, Way, by_camera, classes_in
from pipeline.answers.volumes import peak_minutes_s
from pipeline.site.markings import Line
from pipeline.store.selections import UNKNOWN
from pipeline.totals.catalogue import Label, LabelKind
from pipeline.totals.markings import BLANK, stored_markings
from pipeline.totals.table import HEADING_STEPS, NO_HEADING, Kind, Totals
from topology.arrays import Floats
from topology.sighting import HEADINGS

USUAL_SHARE = 0.01
"""A direction through the picture with fewer of a camera's vehicles is listed only where it has some."""
SMOOTHING = np.array([1, 3, 4, 3, 1])
"""The weights of a heading's neighbours, in the search for the peaks of a camera's traffic."""


@dataclass(frozen=True, slots=True)
class Count:
    from_s: float
    until_s: float
    camera: str
    line: str
    """Empty for the whole picture."""
    direction: str
    vehicle_class: str | None
    """None for all classes together."""
    vehicles: int | None
    """As they were seen, never scaled up. None where the camera was down throughout."""
    coverage: float | None
    """The share of the interval that was watched. None for a camera that sends no heartbeats."""
    in_peak_hour: bool
    """Whether the interval lies in that camera's peak hour of that day."""


def counts(store: Connection, question: Question, *, by_class: bool = True) -> Iterator[Count]:
    """Some days at a time: camera by camera, and interval by interval."""
    reader, markings = TotalsReader.open(store, question), stored_markings(store)
    ever = by_camera(reader.ever(Kind.PASSES, reader.cameras))
    compasses = {camera: _compass(ever[camera]) for camera in reader.cameras}
    for edges in reader.windows():
        passes, crossings = (by_camera(reader.read(kind, edges)) for kind in (Kind.PASSES, Kind.CROSSINGS))
        peaks_s = peak_minutes_s(reader, reader.cameras, edges)
        for camera, coverage in zip(reader.cameras, reader.coverage(reader.cameras, edges), strict=True):
            name, series = reader.catalogue.name(camera), Series(reader, edges, by_class)
            if lines := markings.get(name, BLANK).lines:
                expected = _across_lines(
                    series, camera, lines, passes[camera], crossings[camera], coverage, compasses[camera]
                )
            else:
                expected = _through_picture(series, passes[camera], coverage, compasses[camera])
            cells = series.cells(expected, classes_in(reader, ever[camera]), coverage, peaks_s[name])
            for from_s, until_s, (line, direction), vehicle_class, vehicles, covered, in_peak_hour in cells:
                yield Count(from_s, until_s, name, line, direction, vehicle_class, vehicles, covered, in_peak_hour)


@dataclass(frozen=True, slots=True)
class _Compass:
    names: list[str]
    """The direction of each heading."""
    usual: list[str]

    def way_of(self, _source: int, _target: int, heading: int) -> Way:
        return "", self.names[heading]


def _compass(ever: Totals) -> _Compass:
    """Each heading goes with the nearest peak of the camera's traffic, so a slanting road isn't split in two."""
    vehicles = np.bincount(ever.steps, ever.counts, NO_HEADING + 1)
    steps = np.arange(HEADING_STEPS)
    smooth = vehicles[(steps[:, None] + np.arange(-2, 3)) % HEADING_STEPS] @ SMOOTHING
    neighbours = (steps[:, None] + np.array([0, -1, 1])) % HEADING_STEPS
    # The hundredths break ties. Each pass of the loop doubles the steps that have been climbed.
    uphill = neighbours[steps, (smooth + steps / 100)[neighbours].argmax(1)]
    for _ in range(HEADING_STEPS.bit_length()):
        uphill = uphill[uphill]
    names = [HEADINGS[round(peak / HEADING_STEPS * len(HEADINGS)) % len(HEADINGS)] for peak in uphill.tolist()]
    names.append(UNKNOWN)
    sums: dict[str, float] = defaultdict(float)
    for name, count in zip(names, vehicles.tolist(), strict=True):
        sums[name] += count
    return _Compass(names, sorted(name for name in sums if sums[name] > USUAL_SHARE * vehicles.sum()) or [UNKNOWN])


def _through_picture(series: Series, passes: Totals, coverage: Floats, compass: _Compass) -> dict[Way, Floats]:
    series.add(passes, compass.way_of)
    return {("", direction): coverage for direction in compass.usual}


def _across_lines(
    series: Series,
    camera: int,
    lines: dict[str, Line],
    passes: Totals,
    crossings: Totals,
    coverage: Floats,
    compass: _Compass,
) -> dict[Way, Floats]:
    reader, catalogue = series.reader, series.reader.catalogue
    expected: dict[Way, Floats] = {}
    series.add(crossings, lambda line, direction, _: (catalogue.name(line), catalogue.name(direction) or UNKNOWN))
    labels = [catalogue.find(Label(LabelKind.LINE, name, catalogue.name(camera))) or 0 for name in lines]
    for (name, line), label in zip(lines.items(), labels, strict=True):
        covered = reader.coverage_since_drawn(camera, [label], series.edges, coverage)
        expected |= {(name, direction): covered for direction in line.direction_names()}
    # From before any line was drawn, there are still the counts through the picture.
    unlined = series.edges[1:] <= min(catalogue.drawn.get(label, 0) for label in labels)
    unlined[crossings.times] = False
    series.add(passes.where(unlined[passes.times]), compass.way_of)
    return expected
