"""`crosscam serve`, and the options of every command that listens."""

from typing import Annotated

import typer

from pipeline.cli.options import Weights
from pipeline.web.listen import LOOPBACK, PORT, Listen

app = typer.Typer()

Run = Annotated[
    str, typer.Argument(metavar="RUN", help="The run's folder, or a site file whose `store` is PostgreSQL.")
]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Listen here. Any but loopback needs CROSSCAM_TOKEN.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="Listen on this port. 0 takes a free one.")]


@app.command()
def serve(run: Run, port: Port = PORT, host: Host = LOOPBACK, weights: Weights = None) -> None:
    """Serve a run's dashboard and HTTP API, finished or not."""
    listen = Listen.from_environment(host, port)

    from pipeline.cores import claim_cores
    from pipeline.live.dashboard import run_dashboard

    claim_cores()
    run_dashboard(run, listen, weights)
