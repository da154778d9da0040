"""Every GPU test and benchmark."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks import baselines
from benchmarks.crops import crops_per_s
from benchmarks.footage import lengthen
from benchmarks.measure import CROSSCAM, measure
from pipeline.cores import claim_cores
from pipeline.machine.bench import measure_capacity
from pipeline.store import log
from pipeline.store.folder import reading
from topology.sighting import Sighting
from workers.devices import Decoder, Device
from workers.rig import Rig, Setup, start
from workers.sources.capture import open_packets
from workers.sources.stretch import Stretch
from workers.sources.video import probe

STREAMS, STREAM_S = 128, 60
CEILING_S, STEADY_S = 3.0, 10.0
SAME_PASS_S, SAME_PASS_PLACE = 0.6, 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "videos", type=Path, nargs="+", help="H.264, of one size and rate; benchmarks.footage films some"
    )
    parser.add_argument("--to", type=Path, default=Path("gpu-results.txt"))
    parser.add_argument("--device", type=Device, choices=[Device.CUDA, Device.TENSORRT], default=Device.CUDA)
    options, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, options.to.open("w") as results:
        for line in findings(options.videos, Setup(claim_cores(), device=options.device), Path(scratch)):
            for file in (results, sys.stdout):
                print(f"[{time.monotonic() - began:3.0f} s] {line}", file=file, flush=True)


def findings(videos: list[Path], setup: Setup, scratch: Path) -> Iterator[str]:
    tests = [sys.executable, "-m", "pytest", "-q", "--tb=short", Path(__file__).parent.parent / "tests/gpu"]
    with subprocess.Popen(tests, stdout=subprocess.PIPE, text=True) as testing, ThreadPoolExecutor() as pool:
        runs = [pool.submit(_sightings, videos, scratch, device) for device in (Device.CPU, setup.device)]
        rig, facts = start(setup), probe(videos[0])
        long = [lengthen(path, math.ceil(STREAM_S / probe(path).duration_s), scratch) for path in videos]
        yield f"{rig} {setup.cores} cores. {len(videos)} videos of {facts.width} x {facts.height} at {facts.fps:g}/s."
        yield _agreement(*(each.result() for each in runs))
        yield f"Tests:\n{testing.communicate()[0].strip()}"
    ours, paper, boxes = crops_per_s(rig.engine, long)
    yield f"Crops, {boxes:.0f} to a frame: {ours:,.0f}/s, {ours / paper:.1f} times the paper preset's {paper:,.0f}/s"

    feeds = [str(path) for path in islice(cycle(long), setup.cores)]
    with ProcessPoolExecutor(setup.cores, get_context("spawn")) as pool:
        grab, read = (
            sum(pool.map(partial(baselines.decoding_rate, each, CEILING_S), feeds)) for each in ("grab", "read")
        )
    yield f"OpenCV alone: {grab:,.0f} frames/s by grab, {read:,.0f} by read"
    yield _steady(long, Setup(setup.cores, device=setup.device, decoder=Decoder.OPENCV), "OpenCV", grab)
    if rig.hardware:
        yield f"NVDEC alone: {(ceiling := _nvdec_rate(rig, feeds)):,.0f} frames/s, {ceiling / facts.fps:.0f} streams"
        yield _steady(long, setup, "NVDEC", ceiling)
        yield _whole_run(long, setup, scratch, ceiling / facts.fps)


def _sightings(videos: list[Path], scratch: Path, device: Device) -> list[Sighting]:
    measure(CROSSCAM, "run", *videos, "--out", scratch / device, "--device", device)
    with reading(scratch / device) as store:
        return [sighting for page in log.in_time_order(store) for sighting in page]


def _agreement(on_cpu: list[Sighting], on_gpu: list[Sighting]) -> str:
    """A pass is the same if it ends at the same time and place. The two may have described it from other frames."""
    cosines = [
        max(alike)
        for one in on_cpu
        if (alike := [one.looks() @ other.looks() for other in on_gpu if _is_same_pass(one, other)])
    ]
    return (
        f"Sightings: {len(on_gpu)} on the GPU and {len(on_cpu)} on the CPU, of which {len(cosines)} are the same pass. "
        f"Their cosines: median {np.median(cosines):.4f}, mean {np.mean(cosines):.4f}, least {min(cosines):.4f}, "
        f"{np.mean(np.array(cosines) > 0.99):.0%} over 0.99"
    )


def _is_same_pass(one: Sighting, other: Sighting) -> bool:
    near = abs(one.end - other.end) < SAME_PASS_S and math.dist(one.path[-1], other.path[-1]) < SAME_PASS_PLACE
    return near and one.camera == other.camera


def _nvdec_rate(rig: Rig, feeds: list[str]) -> float:
    captures = [rig.hardware(open_packets(path)) for path in feeds]
    for capture in captures:
        capture.grab()
    with ThreadPoolExecutor(len(feeds)) as pool:
        return sum(pool.map(lambda capture: baselines.rate_of(capture.grab, CEILING_S), captures))


def _steady(videos: list[Path], setup: Setup, decoder: str, ceiling: float) -> str:
    found = measure_capacity(list(map(Stretch.of_file, videos)), setup, STEADY_S)
    return (
        f"`bench` with {decoder}, {found.feeds} feeds at once: {found.frames_per_s:,.0f} frames/s, "
        f"{found.cameras:.0f} streams, {found.frames_per_s / ceiling:.2f} of decoding alone"
    )


def _whole_run(videos: list[Path], setup: Setup, scratch: Path, ceiling: float) -> str:
    chosen = list(islice(cycle(videos), STREAMS))
    site = scratch / "site.yaml"
    site.write_text(
        json.dumps({"cameras": {f"c{number}": {"source": str(path)} for number, path in enumerate(chosen)}})
    )
    whole = measure(CROSSCAM, "run", site, "--out", scratch / "whole", "--device", setup.device)
    streams = STREAMS * np.mean([probe(path).duration_s for path in videos]) / whole.seconds
    return (
        f"`run` on {STREAMS} streams, with its start, store and matcher: {whole.seconds:.0f} s, {streams:.0f} streams, "
        f"{streams / ceiling:.2f} of decoding alone, {whole.peak_mb:,.0f} MB"
    )


if __name__ == "__main__":
    main()
