"""`crosscam adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, Weights, set_up
from pipeline.cli.train import Steps, need_torch
from workers.devices import Decoder, Device

app = typer.Typer()


@app.command()
def adapt(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A finished run on recordings that are still there.")],
    steps: Steps = 400,
    cores: Cores = None,
    weights: Weights = None,
) -> None:
    """Teach the descriptor this site, with no labels, and keep the new weights if they are better."""
    from pipeline.adapting.runs import check_run

    need_torch()
    setup = set_up(cores, weights, Device.CPU, Decoder.OPENCV)
    check_run(folder, setup.weights)

    from pipeline.adapting.adapt import adapt

    adapt(folder, setup.weights, steps, setup.cores)
