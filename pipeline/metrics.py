"""Every Prometheus metric. docs/monitoring.md lists them for users."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_DELAYS_S = (0.5, 1, 1.5, 2, 3, 4, 6, 15, 60, 90, 120, 180, 300, 900, 3600)
_SIZES = (0, 1, 2, 4, 8, 16, 64, 256, 1024, 4096)

site_cameras = Gauge("crosscam_site_cameras", "Cameras in the site file.")
site_file_valid = Gauge("crosscam_site_file_valid", "0 while the site file's last edit stands refused.")
site_file_valid.set(1)
stage_seconds = Histogram("crosscam_stage_seconds", "Time for one go at a stage.", ["stage"], buckets=_QUICK_S)
batch_size = Histogram("crosscam_batch_size", "Items handled in one go.", ["stage"], buckets=_SIZES)
queue_depth = Gauge("crosscam_queue_depth", "Items waiting.", ["queue"])
failures = Counter("crosscam_failures", "Failures that the process outlived.", ["part"])
for _part in ("store", "kafka", "group", "spool", "housekeeping", "camera_process"):
    failures.labels(_part)

# Of camera workers.
by_camera = {
    name: Counter(f"crosscam_{name}", meaning, ["camera"])
    for name, meaning in {
        "frames_decoded": "Frames decoded.",
        "frames_examined": "Frames that the detector examined.",
        "frames_skipped": "Frames that were due, and went unexamined for lack of time.",
        "reconnections": "Connections that ended or failed.",
        "sightings": "Sightings made.",
        "sightings_discarded": "Sightings given up because the view had moved or frozen.",
    }.items()
}
camera_state = Gauge("crosscam_camera_state", "1 for the camera's present state.", ["camera", "state"])
spool_bytes = Gauge("crosscam_spool_bytes", "Size of what waits on disk for Kafka.")
records_lost = Counter("crosscam_records_lost", "Records that never reached the store.", ["reason"])
for _reason in ("spool_full", "spool_expired", "spool_damaged", "kafka_expired"):
    records_lost.labels(_reason)

# Of matchers.
sightings_stored = Counter("crosscam_sightings_stored", "Sightings stored.", ["district"])
links = Counter("crosscam_links", "Sightings linked to an earlier one.", ["district"])
records_refused = Counter("crosscam_records_refused", "Records read and not stored.", ["reason"])
for _reason in ("malformed", "over_limit", "repeated", "superseded"):
    records_refused.labels(_reason)
sightings_late = Counter("crosscam_sightings_late", "Sightings stored too late to be linked.", ["district"])
consumer_lag = Gauge("crosscam_consumer_lag_records", "Records in Kafka that are not yet stored.", ["district"])
sighting_delay = Histogram(
    "crosscam_sighting_delay_seconds", "From a sighting's end to its being stored.", buckets=_DELAYS_S
)
journey_delay = Histogram(
    "crosscam_journey_delay_seconds", "From a sighting's end to its link being stored.", buckets=_DELAYS_S
)
travel_time = Gauge(
    "crosscam_travel_time_seconds",
    "Median time on the busiest route between two cameras: `usual`, or `recent` for the last ten or so vehicles.",
    ["district", "source", "target", "period", "verified"],
)
wrong_clock = Gauge(
    "crosscam_wrong_clock_seconds",
    "How far ahead of most cameras' a camera's times are, if too far either way for it to be linked.",
    ["district", "camera"],
)
erased = Counter("crosscam_sightings_erased", "Sightings whose looks, or whose rows, have been erased.", ["part"])

# Of the dashboard.
request_seconds = Histogram(
    "crosscam_http_request_seconds", "Time until an answer begins.", ["route", "status"], buckets=_QUICK_S
)
