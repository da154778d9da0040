"""The commands that show one stage of the camera side."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Cores, DecoderOption, DeviceOption, Weights, set_up, start_engine
from pipeline.console import progress_bars, say
from workers.devices import Decoder, Device

if TYPE_CHECKING:
    from workers.engines.engine import Engine

FEW_PICTURES = 5000
"""The CPU is done with fewer before a GPU has started."""

app = typer.Typer()

Images = Annotated[list[str], typer.Argument(metavar="IMAGE...")]


@app.command()
def detect(
    images: Images,
    min_score: Annotated[float, typer.Option(min=0.01, max=1, help="Leave out boxes below this score.")] = 0.2,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Print the vehicles in each picture, as JSON lines."""
    from pipeline.printing.vision import detection_record

    _print_records(partial(detection_record, min_score=min_score), images, cores, weights, device)


@app.command()
def embed(images: Images, cores: Cores = None, weights: Weights = None, device: DeviceOption = Device.AUTO) -> None:
    """Print the embedding, pose and keypoints of each picture of one vehicle, as JSON lines."""
    from pipeline.printing.vision import description_record

    _print_records(description_record, images, cores, weights, device)


@app.command()
def track(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A file, or a live camera's rtsp:// address.")],
    seconds: Annotated[float | None, typer.Option(min=1, max=86_400, help="Stop after this long.")] = None,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    decoder: DecoderOption = Decoder.AUTO,
) -> None:
    """Print every vehicle's box in every frame, as MOTChallenge text."""
    from pipeline.printing.vision import mot_lines

    sys.stdout.writelines(mot_lines(video, seconds, set_up(cores, weights, device, decoder)))


def _print_records(
    record_for: Callable[["Engine", str], dict[str, object]],
    images: list[str],
    cores: int | None,
    weights: Path | None,
    device: Device,
) -> None:
    for name in images:
        Path(name).stat()
    rig = start_engine(weights, cores, Device.CPU if device is Device.AUTO and len(images) < FEW_PICTURES else device)
    with ThreadPoolExecutor(rig.threads) as pool, progress_bars(hidden=sys.stdout.isatty() or len(images) == 1) as bars:
        for record in bars.track(pool.map(partial(record_for, rig.engine), images), len(images), description="Looking"):
            print(json.dumps(record))
    say(" ".join([f"Used {rig.engine.name}.", *rig.passed_over]))
