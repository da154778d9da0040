"""Shows a district's travel times as metrics."""

from pipeline import metrics
from topology.network import network_of
from workers.matcher import Graph


def publish_travel_times(district: int, graph: Graph) -> None:
    network = network_of(graph)
    metrics.travel_time.remove_by_labels({"district": str(district)})
    for source, target in set(network.edges()):
        route = max(network[source][target].values(), key=lambda route: route["site_share"])
        for period, time_s in (("usual", route["median_s"]), ("recent", route["recent_s"])):
            if time_s is not None:
                metrics.travel_time.labels(district, source, target, period, str(route["verified"]).lower()).set(time_s)
