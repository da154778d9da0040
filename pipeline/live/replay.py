"""`crosscam replay --to-kafka`: plays a file of sightings into a site's Kafka, as its workers would."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median_high

from pipeline.console import progress_bars, say
from pipeline.kafka.broker import Broker
from pipeline.kafka.messages import Message, message_of
from pipeline.kafka.sender import Sender
from pipeline.kafka.topics import prepare_topics
from pipeline.printing.text import counted
from pipeline.runs.sighting_file import read_sightings
from pipeline.runs.tempo import Tempo
from pipeline.site.live import LiveSite
from topology.linker import WARM_UP_S
from topology.sighting import Heartbeat, Record, Sighting, event_time
from topology.watermark import PATIENCE_S

BATCH = 5000
MAX_HOLD_S = 0.1
"""With --speed, a record waits at most this long for others to join its batch."""


def publish_replay(path: Path, live: LiveSite, speed: float | None) -> None:
    """The file is checked whole before any of it is sent."""
    broker, total = Broker.of(live.kafka, live.folder), sum(1 for _ in read_sightings(path))
    prepare_topics(broker, live.site)
    districts = {name: camera.district for name, camera in live.site.cameras.items()}
    tempo, topic = Tempo(speed), broker.topics.sightings
    with broker.explaining(), closing(Sender(broker)) as sender, progress_bars() as bars:
        bar, batch = bars.add_task("Publishing", total=total), list[Message]()
        for record in _with_an_ending(path):
            is_early = isinstance(record, Sighting) and tempo.time_until(record.end) > MAX_HOLD_S
            if is_early or len(batch) >= BATCH:
                sender.deliver(batch)
                bars.advance(bar, len(batch))
                batch = []
                time.sleep(tempo.time_until(event_time(record)) if is_early else 0)
            batch.append(message_of(topic, districts.get(record.camera, 0), record))
        sender.deliver(batch)
        bars.update(bar, completed=total)
    say(f"Published {counted(total, 'sighting')} to {topic}.")


def _with_an_ending(path: Path) -> Iterator[Record]:
    """Heartbeats of no length claim no coverage, but move the matcher on, so that it decides the last sightings."""
    ends_s: dict[str, float] = {}
    for sighting in read_sightings(path):
        ends_s[sighting.camera] = max(sighting.end, ends_s.get(sighting.camera, 0))
        yield sighting
    after_s = median_high(ends_s.values()) + WARM_UP_S + PATIENCE_S
    for camera, end_s in ends_s.items():
        yield Heartbeat(camera, at_s := max(after_s, end_s), at_s)
