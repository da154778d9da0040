"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

if TYPE_CHECKING:
    from workers.engines.engine import Engine


def _parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise typer.BadParameter(f"{name!r} is not a time zone. Give a name like Europe/London.") from None


Out = Annotated[Path, typer.Option(metavar="RUN", help="The folder that holds everything about the run.")]
Zone = Annotated[
    ZoneInfo | None,
    typer.Option("--timezone", parser=_parse_zone, metavar="NAME", help="The site's time zone, like Europe/London."),
]
StartingGraph = Annotated[
    Path | None, typer.Option("--graph", metavar="RUN", help="Start from what that run learned of the site.")
]
Cores = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Use this many cores, not all.")]
Weights = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, metavar="DIR", help="Use these weights, from `crosscam train`."),
]


def start_engine(weights: Path | None, cores: int | None) -> tuple["Engine", int]:
    from pipeline.cores import claim_cores
    from workers.engines.cpu import CpuEngine

    return CpuEngine(weights) if weights else CpuEngine(), claim_cores(cores)
