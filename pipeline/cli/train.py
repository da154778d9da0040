"""`crosscam train` and its stages."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores
from pipeline.console import console
from workers.engines.weights import Preset
from workers.errors import InputError

app = typer.Typer(no_args_is_help=True)

Sources = Annotated[list[Path], typer.Argument(exists=True, help="Pictures, videos, or folders of them.")]
Work = Annotated[Path, typer.Option(file_okay=False, help="The folder for labels, checkpoints and the new weights.")]
Steps = Annotated[int, typer.Option(min=1, help="How many batches to learn from.")]
Towns = Annotated[int, typer.Option(min=1, help="How many simulated towns to film.")]
StartFrom = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="A folder of weights to start from, not ImageNet's.")
]


class Recipe(StrEnum):
    JOINT = "joint"
    PAPER = "paper"


@app.callback()
def train() -> None:
    """Train the networks: label, detector, tracks, poses and descriptor, in that order. The long ones resume."""
    need_torch()


def need_torch() -> None:
    if not find_spec("torch"):
        raise InputError("Training needs torch. Install crosscam with its `train` extra: pip install '.[train]'")


@app.command()
def label(sources: Sources, work: Work) -> None:
    """Have a large teacher network find the vehicles in pictures, and in frames of videos."""
    from pipeline.training import footage, recipe

    recipe.label(footage.gather_pictures(sources, work / "frames"), work)


@app.command()
def detector(
    work: Work, steps: Steps = 7000, towns: Towns = 12, start_from: StartFrom = None, cores: Cores = None
) -> None:
    """Teach the detector, from the teacher's labels and from the simulator."""
    from pipeline.cores import claim_cores
    from pipeline.training import recipe

    console.print(f"Wrote {recipe.make_detector(work, steps, towns, start_from, claim_cores(cores))}")


@app.command()
def tracks(sources: Sources, work: Work) -> None:
    """Follow vehicles through videos with the new detector, and keep their crops for the descriptor."""
    from pipeline.training import footage

    console.print(f"Kept crops of {footage.harvest_tracks(sources, work / 'weights', work / 'tracks')} vehicles")


@app.command()
def poses(
    stills: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The public stills of the model card.")],
    work: Work,
) -> None:
    """Cut out the real vehicles whose pose is known, for the descriptor."""
    from pipeline.training.poses import cut_poses

    console.print(f"Kept crops of {cut_poses(stills, work / 'poses')} vehicles")


@app.command()
def descriptor(
    work: Work,
    crops: Annotated[
        list[Path] | None, typer.Option(exists=True, file_okay=False, help="A folder of crops named VEHICLE_VIEW.jpg.")
    ] = None,
    veri: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Learn from VeRi-776 and its keypoint_train.txt, not renders.")
    ] = None,
    preset: Annotated[Preset, typer.Option(help="`paper` has the published sizes, and needs a GPU.")] = Preset.COMPACT,
    recipe: Annotated[Recipe, typer.Option(help="`paper` has four stages, of --steps each.")] = Recipe.JOINT,
    steps: Steps = 4500,
    batch: Annotated[int | None, typer.Option(min=4, help="About how many crops a step learns from.")] = None,
    towns: Towns = 4,
    start_from: StartFrom = None,
    cores: Cores = None,
) -> None:
    """Teach KPC and KPEV, from the simulator, the tracks, the poses and any labelled crops."""
    from pipeline.cores import claim_cores
    from pipeline.training.recipe import Lessons, make_descriptor

    lessons = Lessons(crops or [], veri, towns, recipe is Recipe.PAPER, batch)
    console.print(f"Wrote {make_descriptor(work, lessons, preset, steps, start_from, claim_cores(cores))}")


@app.command()
def paths(
    work: Work,
    cities: Annotated[int, typer.Option(min=1, help="How many simulated cities to learn from.")] = 70,
    steps: Steps = 2500,
) -> None:
    """Teach the matcher's Path-LSTM, from the simulator alone. It needs none of the other stages."""
    from pipeline.training.paths import make_path_lstm

    console.print(f"Wrote {make_path_lstm(work, cities, steps)}")
