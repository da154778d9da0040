"""The commands that match stored sightings, and show what was learned from them."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Out, Zone

app = typer.Typer()


@app.command()
def replay(
    sightings: Annotated[Path, typer.Argument(metavar="INPUT", help="Sightings, one JSON object on each line.")],
    out: Out,
    live: Annotated[
        bool, typer.Option("--live", help="Make one pass in the file's order, as a live site would.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(min=0.01, metavar="X", help="Play live, at this many times real time.")
    ] = None,
    zone: Zone = None,
) -> None:
    """Find the journeys in a file of sightings, from crosscam or from any other detector."""
    from pipeline.cores import claim_cores
    from pipeline.runs import replay

    claim_cores()
    replay.replay(sightings, out, zone, live=live or speed is not None, speed=speed)
