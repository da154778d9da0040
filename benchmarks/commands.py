"""Every command, start-up included, on a small input and on ten times a usual one, beside the least that the job needs.

The inputs are simulated, from a seed that nothing was tuned on. The `live` group needs the tests' servers.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2

from benchmarks.footage import film_video, lengthen
from benchmarks.matcher import simulate
from benchmarks.measure import CROSSCAM, measure
from benchmarks.replay import PARSE
from pipeline.simulator import high_street
from pipeline.simulator.city import City
from pipeline.simulator.film import Town
from pipeline.simulator.sensing import Sensing
from tests.broker import KafkaServer
from tests.rtsp import RtspServer
from tests.services import Service, fetch, write_site

SEED = 58
SMALL_AND_LARGE = {
    "start": [0],
    "pictures": [1, 2000],
    "videos": [1, 60],
    "sightings": [5, 600],
    "live": [1, 10],
}
"""Pictures; times ten seconds of video; minutes of 30 cameras; cameras."""
CLIP_S, CLIP_SIZE = 10, (640, 360)
TABLES = ("sightings", "journeys", "counts", "turns", "peak-hours", "travel-times", "od")

Timing = tuple[str, float, float | None]
"""What was timed, its seconds and its peak MB. A group's first is its baseline."""


def timed(name: str, *arguments: object, program: object = CROSSCAM) -> Timing:
    took = measure(program, *arguments)
    return name, took.seconds, took.peak_mb


def baseline(name: str, *arguments: object) -> Timing:
    return timed(name, *arguments, program=sys.executable)


def start(_: int, scratch: Path) -> Iterator[Timing]:
    yield baseline("Python importing typer", "-c", "import typer")
    for arguments in ("--help", "--version", "run --help", "doctor"):
        yield timed(arguments, *arguments.split())


def pictures(count: int, scratch: Path) -> Iterator[Timing]:
    video, paths = cv2.VideoCapture(str(_clip(scratch))), [scratch / f"{number}.jpg" for number in range(count)]
    frames = [video.read()[1] for _ in range(100)]
    for number, path in enumerate(paths):
        cv2.imwrite(str(path), frames[number % len(frames)])
    yield baseline("reading them, and the detector alone", "-m", "benchmarks.baselines", "detecting", 1, scratch)
    for command in ("detect", "embed"):
        yield timed(command, command, *paths, "--cores", 1)


def videos(times: int, scratch: Path) -> Iterator[Timing]:
    video = lengthen(_clip(scratch), times, scratch / "long")
    yield baseline("decoding, and the detector alone", "-m", "benchmarks.baselines", "looking", 1, video)
    yield timed("track", "track", video, "--cores", 1)
    for name, options in (("run", []), ("run again", []), ("run again --annotate", ["--annotate"])):
        yield timed(name, "run", video, "--out", scratch / "run", "--cores", 1, *options)


def sightings(minutes: int, scratch: Path) -> Iterator[Timing]:
    path = simulate(scratch / "city", City(SEED, minutes=minutes), Sensing(SEED)) / "sightings.jsonl"
    lines, run = path.read_bytes().splitlines(), scratch / "run"
    yield baseline(f"parsing {len(lines):,} with json", "-c", PARSE, path)
    yield timed("replay", "replay", path, "--out", run)
    yield timed("replay --live", "replay", path, "--out", scratch / "live", "--live")
    for table in TABLES:
        yield timed(f"export {table}", "export", run, table)
    yield timed("report", "report", run, "--to", scratch / "report.html")
    yield timed("graph", "graph", run)
    yield timed("search", "search", run, json.loads(lines[len(lines) // 2])["id"])
    yield _started("serve", scratch, "/api/site", "serve", run)


def live(cameras: int, scratch: Path) -> Iterator[Timing]:
    with ExitStack() as stack:
        (kafka := KafkaServer(scratch)).start()
        stack.callback(kafka.kill)
        (rtsp := RtspServer(scratch)).start()
        stack.callback(rtsp.stop)
        sources = {f"camera-{number}": {"source": rtsp.url("h264")} for number in range(cameras)}
        alone = write_site(scratch / "alone.yaml", cameras=sources)
        site = write_site(scratch / "site.yaml", kafka=kafka.section(), cameras=sources)
        first_picture = "import cv2, sys; assert cv2.VideoCapture(sys.argv[1]).grab()"
        yield baseline("OpenCV's first picture of one", "-c", first_picture, rtsp.url("h264"))
        yield _started("run", scratch, "/readyz", "run", alone, "--out", scratch / "alone")
        yield _started("matcher", scratch, "/readyz", "matcher", site, "--out", scratch / "run")
        yield _started("worker", scratch, "/readyz", "worker", site, "--spool", scratch / "spool")
        yield timed("check", "check", site, "--to", scratch / "snapshots")


def _clip(scratch: Path) -> Path:
    if not (path := scratch.parent / "clip.mp4").exists():
        town = Town.build(high_street.STREETS, SEED, CLIP_S, high_street.PER_LANE_HOUR)
        film_video(town, path, next(iter(high_street.CAMERAS.values())), CLIP_SIZE, CLIP_S)
    return path


def _started(name: str, scratch: Path, page: str, *arguments: object) -> Timing:
    began, service = time.monotonic(), Service(scratch, *arguments)
    try:
        while fetch(service.url + page)[0] != 200:
            assert service.process.poll() is None, service.log
            time.sleep(0.05)
        return f"{name}, until {page} answers", time.monotonic() - began, None
    finally:
        service.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(SMALL_AND_LARGE), help=", ".join(SMALL_AND_LARGE))
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    options = parser.parse_args()
    groups = {group.__name__: group for group in (start, pictures, videos, sightings, live)}
    with tempfile.TemporaryDirectory() as scratch:
        for group in options.groups:
            for size in SMALL_AND_LARGE[group][: 1 if options.small else None]:
                print(f"{group}, {size}")
                (folder := Path(scratch, f"{group}-{size}")).mkdir()
                least_s = None
                for name, seconds, peak_mb in groups[group](size, folder):
                    least_s = least_s or seconds
                    memory = f"{peak_mb:6.0f} MB" if peak_mb else ""
                    print(f"  {name:40}{seconds:7.2f} s  x{seconds / least_s:<6.1f}{memory}", flush=True)


if __name__ == "__main__":
    main()
