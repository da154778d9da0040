"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from workers.devices import Decoder, Device

if TYPE_CHECKING:
    from pipeline.site.guests import Guests
    from workers.rig import Rig, Setup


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
DeviceOption = Annotated[Device, typer.Option(help="What runs the networks. `auto` takes the fastest that works.")]
DecoderOption = Annotated[Decoder, typer.Option(help="`auto` takes NVDEC if it is installed and a GPU is in use.")]


def set_up(
    cores: int | None, weights: Path | None, device: Device, decoder: Decoder, guests: "Guests" = (None, None)
) -> "Setup":
    from pipeline.cores import claim_cores
    from workers.engines import weights as files
    from workers.rig import Setup

    return Setup(claim_cores(cores), files.Weights(weights or files.SHIPPED_WEIGHTS, *guests), device, decoder)


def start_engine(weights: Path | None, cores: int | None, device: Device = Device.AUTO) -> "Rig":
    """For still pictures."""
    from workers.rig import start

    return start(set_up(cores, weights, device, Decoder.OPENCV))
