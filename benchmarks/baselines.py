"""What `speed` and `commands` compare with. Each runs a process per core, so that Python's lock holds none back."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

LOOKS_PER_S, DETECTOR_SIZE = 4, (640, 352)


def open_video(path: str) -> cv2.VideoCapture:
    cv2.setNumThreads(1)
    return cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])


def decoding(path: str) -> int:
    return sum(iter(open_video(path).grab, False))


def detecting(folder: str) -> int:
    return _run_detector(cv2.imread(str(path)) for path in Path(folder).glob("*.jpg"))


def looking(path: str) -> int:
    """Decodes every frame, and shows the detector as many as the tracker usually asks for."""
    video = open_video(path)
    every = round(video.get(cv2.CAP_PROP_FPS) / LOOKS_PER_S)
    return _run_detector(video.retrieve()[1] for frame, _ in enumerate(iter(video.grab, False)) if frame % every == 0)


def _run_detector(pictures: Iterable[np.ndarray]) -> int:
    from workers.engines.compiled import Compiled
    from workers.engines.weights import Weights

    detector = Compiled(Weights().detector)
    return sum(len(detector(cv2.resize(picture, DETECTOR_SIZE)[None])) for picture in pictures)


def decoding_rate(method: str, seconds: float, path: str) -> float:
    """Frames a second, by `grab` or by `read`."""
    return rate_of(getattr(open_video(path), method), seconds)


def rate_of(step: Callable[[], object], seconds: float) -> float:
    began, steps = time.monotonic(), 0
    while time.monotonic() - began < seconds and step():
        steps += 1
    return steps / (time.monotonic() - began)


def recipe(path: str) -> list[list[list[float]]]:
    """Read every frame, detect in each, track with ByteTrack and embed every box. Returns each track's trail.

    It has our networks, engine and score thresholds.
    """
    import supervision
    from trackers import ByteTrackTracker

    from pipeline.cores import claim_cores
    from workers.camera.association import MIN_SCORE, SURE_SCORE
    from workers.engines.cpu import CpuEngine

    claim_cores()
    engine, video, trails = CpuEngine(), open_video(path), defaultdict(list)
    thresholds = {"track_activation_threshold": SURE_SCORE, "high_conf_det_threshold": SURE_SCORE}
    tracker = ByteTrackTracker(frame_rate=video.get(cv2.CAP_PROP_FPS), **thresholds)
    while (frame := video.read()[1]) is not None:
        found, scale = engine.detect(frame, MIN_SCORE), np.tile(frame.shape[1::-1], 2)
        tracked = tracker.update(supervision.Detections(found.boxes * scale, confidence=found.scores))
        tracked = tracked[tracked.tracker_id >= 0]
        if len(tracked):
            engine.describe(engine.crop(frame, tracked.xyxy / scale))
        for track, box in zip(tracked.tracker_id, tracked.xyxy / scale, strict=True):
            trails[track].append([video.get(cv2.CAP_PROP_POS_MSEC) / 1000, *box.tolist()])
    return list(trails.values())


if __name__ == "__main__":
    name, cores, *paths = sys.argv[1:]
    work = {each.__name__: each for each in (decoding, detecting, looking, recipe)}[name]
    with ProcessPoolExecutor(int(cores)) as pool:
        print(json.dumps(list(pool.map(work, paths))))
