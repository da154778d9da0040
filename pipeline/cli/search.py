"""`crosscam search`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Weights
from pipeline.cli.serve import Run
from pipeline.console import printable
from workers.errors import InputError

app = typer.Typer()


@app.command()
def search(
    run: Run,
    sighting: Annotated[str | None, typer.Argument(metavar="[SIGHTING]", help="A sighting's id.")] = None,
    picture: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, metavar="IMAGE", help="A picture of one vehicle.")
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Look for the picture at this camera only.")
    ] = None,
    near: Annotated[
        str | None, typer.Option(metavar="TIME", help="Look for it around 07:15 or 2026-03-02T07:15, not lately.")
    ] = None,
    among: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Compare it with so many, not 200,000.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Give so many results.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON lines.")] = False,
    weights: Weights = None,
) -> None:
    """Find a vehicle's other sightings, from one of them or from a picture. The search is logged."""
    if (sighting is None) == (picture is None):
        raise InputError("Give a sighting's id, or --picture IMAGE, but not both.")
    if sighting and printable(sighting) != sighting:
        raise InputError(f"{sighting!r} is not a sighting's id. Give one from the column `sighting` of the journeys.")
    if sighting and (camera or near or among):
        raise InputError("--camera, --near and --among go with --picture. A sighting has its own place and time.")

    from pipeline.search.command import Picture, run_search

    wanted = Picture(picture, camera, near, among, weights) if picture else str(sighting)
    run_search(run, wanted, limit, as_json=as_json)
