"""Shows in the metrics what one district has stored and linked, its travel times, and clocks that are wrong."""

import time
from collections.abc import Mapping, Sequence
from statistics import median_low

import structlog
from prometheus_client import Gauge, Histogram

from pipeline import metrics
from pipeline.live.events import JourneyEvent
from topology.graph.travel_time import MAX_TRAVEL_S
from topology.learning.network import network_of
from topology.sighting import Record, Sighting
from topology.watermark import Watermark
from workers.matcher import Graph

Labels = tuple[str, ...]

log = structlog.get_logger()


class DistrictMetrics:
    def __init__(self, district: int) -> None:
        self._district = str(district)
        self._stored, self._links = metrics.sightings_stored.labels(district), metrics.links.labels(district)
        self._late = metrics.sightings_late.labels(district)
        self._travel_times, self._wrong_clocks = _Series(metrics.travel_time), _Series(metrics.wrong_clock)

    def count_stored(self, records: Sequence[Record]) -> None:
        ends_s = [each.end for each in records if isinstance(each, Sighting)]
        self._stored.inc(len(ends_s))
        _observe_delays(metrics.sighting_delay, ends_s)

    def count_matched(self, events: Sequence[JourneyEvent], late: int) -> None:
        self._links.inc(len(events))
        self._late.inc(late)
        _observe_delays(metrics.journey_delay, [event.target.end for event in events])

    def show_lag(self, records: int) -> None:
        metrics.consumer_lag.labels(self._district).set(records)

    def show_travel_times(self, graph: Graph) -> None:
        network, times_s = network_of(graph), dict[Labels, float]()
        for source, target in set(network.edges()):
            route = max(network[source][target].values(), key=lambda route: route["site_share"])
            for period, time_s in (("usual", route["median_s"]), ("recent", route["recent_s"])):
                if time_s is not None:
                    times_s[self._district, source, target, period, str(route["verified"]).lower()] = time_s
        self._travel_times.show(times_s)

    def show_wrong_clocks(self, watermark: Watermark) -> None:
        """Those that are too far from most cameras' for their sightings to be linked."""
        clocks_s = watermark.clocks_s()
        agreed_s, wrong_s = median_low(clocks_s.values() or [0]), dict[Labels, float]()
        for camera, time_s in clocks_s.items():
            if abs(ahead_s := round(time_s - agreed_s)) > MAX_TRAVEL_S:
                wrong_s[labels := (self._district, camera)] = ahead_s
                if labels not in self._wrong_clocks.shown:
                    log.warning("Its times are far from the others'. Check its clock.", camera=camera, ahead_s=ahead_s)
        self._wrong_clocks.show(wrong_s)

    def withdraw(self) -> None:
        """The gauges go, as those of the district's next matcher take their place."""
        metrics.consumer_lag.remove(self._district)
        self._travel_times.show({})
        self._wrong_clocks.show({})


class _Series:
    """One district's share of a gauge."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge, self.shown = gauge, set[Labels]()

    def show(self, values: Mapping[Labels, float]) -> None:
        """A series that goes on is never taken away meanwhile, as a scrape that missed it would reset its alerts."""
        for labels, value in values.items():
            self._gauge.labels(*labels).set(value)
        for labels in self.shown - values.keys():
            self._gauge.remove(*labels)
        self.shown = set(values)


def _observe_delays(histogram: Histogram, ends_s: Sequence[float]) -> None:
    """A clock that is ahead counts as no delay, since Prometheus takes a sum that falls for a restart."""
    now_s = time.time()
    for end_s in ends_s:
        histogram.observe(max(0.0, now_s - end_s))
