"""`crosscam detect` and `crosscam embed`: a line of JSON for each picture."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from pipeline.console import progress_bars, say
from pipeline.pictures import read_picture
from workers.devices import Device
from workers.engines.closeups import detect_closely
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.rig import Setup, start

FEW_PICTURES = 5000
"""The CPU is done with fewer before a GPU has started."""


def print_records(record_of: Callable[[Engine, str], dict[str, object]], names: list[str], setup: Setup) -> None:
    if setup.device is Device.AUTO and len(names) < FEW_PICTURES:
        setup = replace(setup, device=Device.CPU)
    rig = start(setup)
    with ThreadPoolExecutor(rig.threads) as pool, progress_bars(hidden=sys.stdout.isatty() or len(names) == 1) as bars:
        for record in bars.track(pool.map(partial(record_of, rig.engine), names), len(names), description="Looking"):
            print(json.dumps(record))
    say(" ".join([f"Used {rig.engine.name}.", *rig.passed_over]))


def detection_record(engine: Engine, name: str, min_score: float) -> dict[str, object]:
    picture = read_picture(Path(name))
    found, (height, width) = detect_closely(engine, engine.load(picture), min_score), picture.shape[:2]
    boxes = (found.boxes * [width, height, width, height]).round(1).tolist()
    vehicles = [
        {"box": box, "score": score, "class": engine.classes[column]}
        for box, score, column in zip(boxes, found.scores.round(4).tolist(), found.class_shares.argmax(1), strict=True)
    ]
    return {"image": name, "width": width, "height": height, "vehicles": vehicles}


def description_record(engine: Engine, name: str) -> dict[str, object]:
    picture = read_picture(Path(name))
    described = engine.describe(engine.crop(engine.load(picture), WHOLE_FRAME))
    return {
        "image": name,
        "model": engine.weights.model,
        "embedding": described.embeddings[0].astype(float).round(5).tolist(),
        "pose": described.poses[0].round(4).tolist(),
        "keypoints": (described.keypoints[0] * (*picture.shape[1::-1], 1)).round(2).tolist(),
    }
