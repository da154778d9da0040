"""`crosscam adapt`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, Weights, set_up
from pipeline.cli.train import Steps, need_torch
from workers.devices import Decoder, Device

app = typer.Typer()


@app.command()
def adapt(
    run: Annotated[str, typer.Argument(help="A finished run whose recordings remain, or a site that keeps samples.")],
    to: Annotated[
        Path | None, typer.Option(file_okay=False, help="The folder for the weights. Default: `adapted`, in a run's.")
    ] = None,
    steps: Steps = 400,
    cores: Cores = None,
    weights: Weights = None,
) -> None:
    """Teach the descriptor this site, with no labels, and keep the new weights if they are better."""
    from pipeline.adapting.runs import check_run
    from pipeline.store.database import open_store
    from pipeline.store.layout import ADAPTED_FOLDER

    need_torch()
    setup = set_up(cores, weights, Device.CPU, Decoder.OPENCV)
    with closing(open_store(run)) as store:
        check_run(store, setup.weights)

        from pipeline.adapting.adapt import adapt

        adapt(store, to or (store.folder or Path()) / ADAPTED_FOLDER, setup.weights, steps, setup.cores)
