"""How many live 720p25 cameras this machine holds, and how soon a sighting is stored.

Needs the tests' servers. The RTSP server, Kafka and the matcher share the machine with the worker.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from pipeline.store import log
from pipeline.store.database import open_store
from tests.broker import KafkaServer
from tests.rtsp import RtspServer
from tests.services import Service, until, write_site
from topology.sighting import Sighting
from workers.sources.capture import open_pictures

ENCODING = "-vf scale=1280:720,fps=25,noise=c0s=4:c0f=t -c:v libx264 -preset veryfast -b:v 2M -g 50 -bf 0"
COUNTS = ("frames_decoded", "frames_examined", "frames_skipped", "reconnections")
SETTLE_S = 20


def as_camera(video: Path) -> Path:
    """It is kept beside the video."""
    if not (path := video.with_suffix(".720p.mkv")).exists():
        subprocess.run(["ffmpeg", "-v", "error", "-i", video, *ENCODING.split(), path], check=True)
    return path


def decoding_cores(video: Path) -> float:
    """What OpenCV alone needs to decode it in real time."""
    capture, frames, began = open_pictures(str(video), 1), 0, time.process_time()
    while frames < 500 and capture.grab():
        frames += 1
    return (time.process_time() - began) / (frames / 25)


def cpu_s(service: Service) -> float:
    process = psutil.Process(service.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children()])


def delays_s(run: Path, for_s: float) -> list[float]:
    """From each sighting's end to when a reader of the store first finds it."""
    store, until_s, position, found = open_store(run), time.monotonic() + for_s, None, []
    while time.monotonic() < until_s:
        with store.reading() as connection:
            records = [] if position is None else list(log.in_log_order(connection, position))
            position = log.last_position(connection)
        found += [time.time() - each.end for _, each in records if isinstance(each, Sighting)]
        time.sleep(0.1)
    return found


def try_cameras(folder: Path, kafka: KafkaServer, urls: list[str], seconds: float, floor_cores: float) -> None:
    cameras = {f"camera-{number}": {"source": url} for number, url in enumerate(urls)}
    site, run = write_site(folder / "site.yaml", kafka=kafka.section(), cameras=cameras), folder / f"run-{len(urls)}"
    with ExitStack() as stack:
        stack.callback((matcher := Service(folder, "matcher", site, "--out", run)).kill)
        stack.callback((worker := Service(folder, "worker", site, "--spool", folder / "spool")).kill)
        until(lambda: len(worker.watched()) == len(urls) and matcher.is_ready())
        time.sleep(SETTLE_S)
        before = [cpu_s(worker), *(worker.total(f"{name}_total") for name in COUNTS)]
        delays = delays_s(run, seconds)
        after = [cpu_s(worker), *(worker.total(f"{name}_total") for name in COUNTS)]
        memory_mb = sum(each.memory_info().rss for each in psutil.Process(worker.process.pid).children()) / 1e6
    cores, decoded, examined, skipped, reconnections = np.subtract(after, before) / seconds
    print(
        f"{len(urls)} cameras: {decoded / len(urls):.1f} frames a second each, {skipped / (examined + skipped):.1%} of "
        f"due frames skipped, {reconnections * seconds:.0f} reconnections, {memory_mb:.0f} MB; the worker used "
        f"{cores:.2f} cores, x{cores / floor_cores / len(urls):.1f} of decoding alone\n"
        f"  {len(delays)} sightings, from end to store: median {np.median(delays):.2f} s, "
        f"p95 {np.percentile(delays, 95):.2f} s, most {max(delays):.2f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path, help="Such as those of benchmarks.footage.")
    parser.add_argument("--cameras", nargs="+", type=int, default=[16, 24, 32])
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    videos = [as_camera(each) for each in options.videos]
    floor_cores = float(np.mean([decoding_cores(each) for each in videos]))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        (kafka := KafkaServer(Path(scratch))).start()
        stack.callback(kafka.kill)
        (rtsp := RtspServer(Path(scratch))).start()
        stack.callback(rtsp.stop)
        urls = [rtsp.url(f"video{number}") for number in range(len(videos))]
        for video, url in zip(videos, urls, strict=True):
            command = ["ffmpeg", "-v", "quiet", "-nostdin", "-re", "-stream_loop", "-1", "-i", video, "-c", "copy"]
            stack.callback(subprocess.Popen([*command, "-f", "rtsp", "-rtsp_transport", "tcp", url]).kill)
        for count in options.cameras:
            try_cameras(
                Path(scratch), kafka, [urls[at % len(urls)] for at in range(count)], options.seconds, floor_cores
            )


if __name__ == "__main__":
    main()
