"""`crosscam serve`, and the options of every command that listens."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Weights
from pipeline.console import say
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


@contextmanager
def dashboard(run: str | Path, host: str, port: int, weights: Path | None, *, create: bool = False) -> Iterator[None]:
    """It is served while the block runs, and after that until Ctrl-C."""
    listen = Listen.from_environment(host, port)

    from pipeline.store.database import open_store
    from pipeline.web.app import create_app
    from pipeline.web.server import serving, wait_for_ctrl_c

    with serving(create_app(open_store(run, create=create), listen, weights), listen) as url:
        if create:
            say(f"Watch the dashboard fill at {url}")
        yield
        say(f"The dashboard is at {url} until you press Ctrl-C.")
        wait_for_ctrl_c()
