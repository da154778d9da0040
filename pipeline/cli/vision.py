"""The commands that show one stage of the camera side."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, Weights, start_engine
from pipeline.console import progress_bars

app = typer.Typer()

Images = Annotated[list[str], typer.Argument(metavar="IMAGE...")]


@app.command()
def detect(
    images: Images,
    min_score: Annotated[float, typer.Option(min=0.01, max=1, help="Leave out boxes below this score.")] = 0.2,
    cores: Cores = None,
    weights: Weights = None,
) -> None:
    """Print the vehicles in each picture, as JSON lines."""
    from pipeline.reports.vision import detection_record

    engine, cores = start_engine(weights, cores)
    _print_records(lambda name: detection_record(engine, name, min_score), images, cores)


@app.command()
def embed(images: Images, cores: Cores = None, weights: Weights = None) -> None:
    """Print the embedding, pose and keypoints of each picture of one vehicle, as JSON lines."""
    from pipeline.reports.vision import description_record

    engine, cores = start_engine(weights, cores)
    _print_records(lambda name: description_record(engine, name), images, cores)


@app.command()
def track(video: Path, cores: Cores = None, weights: Weights = None) -> None:
    """Print every vehicle's box in every frame, as MOTChallenge text."""
    from pipeline.reports.vision import mot_lines

    engine, cores = start_engine(weights, cores)
    sys.stdout.writelines(mot_lines(engine, video, cores))


def _print_records(record_for: Callable[[str], dict[str, object]], images: list[str], cores: int) -> None:
    for name in images:
        Path(name).stat()
    with ThreadPoolExecutor(cores) as pool, progress_bars(hidden=sys.stdout.isatty() or len(images) == 1) as bars:
        for record in bars.track(pool.map(record_for, images), len(images), description="Looking"):
            print(json.dumps(record))
