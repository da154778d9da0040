"""Gathers what each part of the report shows. page.html lays it out."""

import io
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from operator import attrgetter

import networkx as nx
from markupsafe import Markup
from sqlalchemy import Connection

from pipeline.answers.counts import Count, counts
from pipeline.answers.od import Flow, flows
from pipeline.answers.question import Question
from pipeline.answers.reader import extent
from pipeline.answers.travel_times import TravelTime, travel_times
from pipeline.answers.turns import turns
from pipeline.answers.volumes import PeakHour, Volume, peak_hours, volumes
from pipeline.exports.geojson import locations
from pipeline.report.charts import Axis, Point, chart
from pipeline.report.junctions import diagram
from pipeline.report.network import draw
from pipeline.site.markings import UNASSIGNED
from pipeline.totals.markings import stored_markings

MOST_CHARTS, MOST_WAYS, MOST_ROUTE_CHARTS, MOST_ROWS, MOST_PLACES = 24, 4, 8, 40, 14
LEAST_CHARTED_SHARE, LEAST_CHARTED_VEHICLES = 0.5, 3
"""An interval with less coverage, or with fewer timed vehicles, is a gap in its chart."""
LEAST_WAY_SHARE = 0.02
"""A direction with less of the busiest one's traffic is not charted."""
MAP_PX = 950
MAP_LEGEND = "Width: vehicles. Label: median travel time. Dashed: unverified."


@dataclass(frozen=True, slots=True)
class Scope:
    store: Connection
    whole: Question
    """The report's time, as one interval."""
    charted: Question
    """The same, in the charts' intervals."""
    axis: Axis
    peaks_from_s: float

    @property
    def chart_axis(self) -> Axis:
        return replace(self.axis, until_s=self.charted.until_s or self.axis.until_s)


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    drawing: Markup
    legend: list[str]


@dataclass(frozen=True, slots=True)
class CameraRow:
    volume: Volume
    ways: dict[str, Counter[str]]
    """The vehicles of each class, for each line and direction."""
    peak: PeakHour | None


@dataclass(frozen=True, slots=True)
class Junction:
    camera: str
    drawing: Markup
    arms: list[str]
    vehicles: Counter[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Matrix:
    origins: list[str]
    destinations: list[str]
    cells: dict[tuple[str, str], Flow]
    match_rates: dict[str, float]
    largest: float
    found: int
    corrected: float
    shown_share: float


def camera_rows(scope: Scope) -> list[CameraRow]:
    ways: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for count in counts(scope.store, scope.whole):
        if count.vehicles is not None:
            ways[count.camera][_way(count)][count.vehicle_class or ""] += count.vehicles
    peaks: dict[str, PeakHour] = {}
    for peak in peak_hours(scope.store, replace(scope.whole, from_s=scope.peaks_from_s)):
        peaks[peak.camera] = max(peaks.get(peak.camera, peak), peak, key=attrgetter("vehicles"))
    seen = volumes(scope.store, scope.whole)
    return [CameraRow(each, dict(ways[each.camera]), peaks.get(each.camera)) for each in seen]


def count_charts(scope: Scope, rows: list[CameraRow]) -> list[Figure]:
    """Of the busiest cameras, and each one's busiest ways."""
    figures = []
    for row in sorted(rows, key=lambda row: -(row.volume.vehicles or 0))[:MOST_CHARTS]:
        camera, series = row.volume.camera, defaultdict(list)
        for count in counts(scope.store, replace(scope.charted, cameras=(camera,)), by_class=False):
            watched = 1 if count.coverage is None else count.coverage
            if count.vehicles is not None and watched >= LEAST_CHARTED_SHARE:
                per_hour = count.vehicles * 3600 / (count.until_s - count.from_s) / watched
                series[_way(count)].append(Point(count.from_s, count.until_s, per_hour))
        busiest = sorted((way for way in series if way in row.ways), key=lambda way: -row.ways[way].total())
        shown = sorted(
            way for way in busiest[:MOST_WAYS] if row.ways[way].total() > LEAST_WAY_SHARE * row.ways[busiest[0]].total()
        )
        if shown:
            drawn = chart([series[way] for way in shown], scope.chart_axis, f"Vehicles an hour at {camera}")
            figures.append(Figure(camera, drawn, shown))
    return sorted(figures, key=attrgetter("title"))


def junctions(scope: Scope) -> list[Junction]:
    vehicles: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for turn in turns(scope.store, scope.whole, by_class=False):
        vehicles[turn.camera][turn.from_arm, turn.to_arm] += turn.vehicles or 0
    return [
        Junction(
            camera, diagram(drawn, vehicles[camera], f"Turns at {camera}"), [*drawn.arms, UNASSIGNED], vehicles[camera]
        )
        for camera, drawn in sorted(stored_markings(scope.store).items())
        if drawn.arms and vehicles[camera].total()
    ]


def routes(scope: Scope) -> list[TravelTime]:
    """From each camera to the next, the busiest first."""
    return sorted(travel_times(scope.store, scope.whole, direct=True), key=lambda route: -route.vehicles)


def longer_routes(scope: Scope, direct: list[TravelTime]) -> list[TravelTime]:
    """Between lines, and from the origin to the destination of the commonest journeys that pass other cameras."""
    hops = {(route.source, route.target): route.vehicles for route in direct}
    trips = sorted(flows(scope.store, scope.whole, zones=False), key=lambda flow: -flow.vehicles)
    pairs = [
        (each.origin, each.destination)
        for each in trips
        if each.vehicles > hops.get((each.origin, each.destination), 0)
    ]
    found = [route for pair in pairs[: MOST_ROWS // 4] for route in travel_times(scope.store, scope.whole, *pair)]
    asked = scope.whole.cameras or extent(scope.store).cameras
    lined = [name for name, drawn in stored_markings(scope.store).items() if drawn.lines and name in asked]
    between = travel_times(scope.store, replace(scope.whole, cameras=tuple(lined)), lines_only=True) if lined else []
    return found + sorted(between, key=lambda route: -route.vehicles)[: MOST_ROWS // 2]


def route_charts(scope: Scope, direct: list[TravelTime]) -> list[Figure]:
    """All of a route's intervals are on one footing: corrected for the clocks if the whole route is verified."""
    figures = []
    for route in direct[:MOST_ROUTE_CHARTS]:
        title = f"{route.source} → {route.target}"
        points = []
        for each in travel_times(scope.store, scope.charted, route.source, route.target, direct=True):
            shift_s = (each.clock_error_s or 0) - (route.clock_error_s or 0)
            if each.vehicles >= LEAST_CHARTED_VEHICLES:
                points.append(
                    Point(
                        each.from_s, each.until_s, each.median_s + shift_s, (each.p85_s + shift_s, each.p95_s + shift_s)
                    )
                )
        if points:
            figures.append(Figure(title, chart([points], scope.chart_axis, f"Seconds from {title}"), []))
    return figures


def network_map(scope: Scope, direct: list[TravelTime]) -> Markup | None:
    if not direct:
        return None
    network, known, file = nx.MultiDiGraph(), locations(scope.store), io.StringIO()
    for route in direct:
        times_s = {"median_s": route.median_s, "p10_s": route.median_s, "p90_s": route.p85_s, "peaks_s": []}
        network.add_edge(
            route.source, route.target, site_share=route.vehicles, verified=route.verified, recent_s=None, **times_s
        )
    network.add_nodes_from([(name, {"silent": False, "location": known.get(name)}) for name in network])
    draw(network, file, MAP_LEGEND, MAP_PX)
    return Markup(file.getvalue())


def matrix(scope: Scope) -> Matrix | None:
    """Of the busiest origins and destinations."""
    if not (cells := {(flow.origin, flow.destination): flow for flow in flows(scope.store, scope.whole)}):
        return None
    totals: list[Counter[str]] = [Counter(), Counter()]
    for ends, flow in cells.items():
        for total, end in zip(totals, ends, strict=True):
            total[end] += flow.vehicles
    origins, destinations = (sorted(name for name, _ in total.most_common(MOST_PLACES)) for total in totals)
    shown = [flow for flow in cells.values() if flow.origin in origins and flow.destination in destinations]
    return Matrix(
        origins,
        destinations,
        cells,
        {flow.origin: flow.match_rate for flow in cells.values()},
        max([1, *(flow.corrected for flow in shown)]),
        totals[0].total(),
        sum(flow.corrected for flow in cells.values()),
        sum(flow.vehicles for flow in shown) / totals[0].total(),
    )


def _way(count: Count) -> str:
    return f"{count.line}, {count.direction}" if count.line else count.direction
