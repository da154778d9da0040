"""The commands for VeRi-776: `evaluate veri`, `train veri` and `simulate veri`."""

from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Cores, DeviceOption, Weights, start_engine
from pipeline.console import console, say
from workers.devices import Device
from workers.errors import InputError

if TYPE_CHECKING:
    from pipeline.runs.replay import Replay
    from pipeline.veri.folder import Split
    from pipeline.veri.looks import Source

evaluate = typer.Typer(no_args_is_help=True, help="Score methods on a public data set.")
simulate = typer.Typer(no_args_is_help=True, help="Make a stand-in for VeRi-776, or simulated live cameras.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The VeRi-776 folder.")]
EmbeddingsFile = Annotated[
    Path | None,
    typer.Option("--embeddings", metavar="FILE", help="Take VeRi-776's embeddings and poses from this .npz file."),
]


class Features(StrEnum):
    KPEV = "kpev"
    RESNET50 = "resnet50"


class SplitName(StrEnum):
    TEST = "test"
    TRAIN = "train"


ReplayedSplit = Annotated[SplitName | None, typer.Option(help="The split of VeRi-776 to play. Default: test.")]


@dataclass(frozen=True, slots=True)
class Seeing:
    """The options that say where the pictures' looks come from."""

    embeddings: Path | None
    weights: Path | None
    cores: int | None
    device: Device
    features: Features = Features.KPEV

    def source(self, splits: list["Split"]) -> "Source":
        from pipeline.cores import claim_cores
        from pipeline.veri import looks

        if sum(map(bool, (self.embeddings, self.weights, self.features is not Features.KPEV))) > 1:
            raise InputError("--embeddings, --weights and --features each choose the network. Give only one of them.")
        if self.embeddings:
            return looks.read_looks(self.embeddings, splits)
        paths = looks.picture_paths(splits)
        if self.features is Features.RESNET50:
            from pipeline.veri.resnet import resnet50

            return looks.Describer(resnet50(), paths, claim_cores(self.cores))
        rig = start_engine(self.weights, self.cores, self.device)
        return looks.Describer(looks.kpev(rig.engine), paths, rig.threads)


@evaluate.command("veri")
def evaluate_veri(
    folder: Folder,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, not a table.")] = False,
    embeddings: EmbeddingsFile = None,
    save_embeddings: Annotated[
        Path | None, typer.Option(dir_okay=False, metavar="FILE", help="Keep the embeddings, for --embeddings.")
    ] = None,
    trained: Annotated[
        Path | None, typer.Option(metavar="WORK", help="Add Shen's rows, from this folder of `crosscam train veri`.")
    ] = None,
    orientations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keypoints and orientations. Default: DIR/keypoint_test.txt.")
    ] = None,
    ranking: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Lists to re-rank. Default: DIR/appearance_top36.txt.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Score on a third of the training split, to choose settings.")
    ] = False,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Rank VeRi-776 by both papers' methods and by ours, beside the published figures."""
    from pipeline.veri import table
    from pipeline.veri.evaluation import Inputs, evaluate
    from pipeline.veri.folder import read_veri
    from pipeline.veri.keypoints import score_kpc
    from pipeline.veri.looks import save_looks

    if held_out and (trained or orientations or ranking):
        raise InputError(
            "--trained, --orientations and --ranking are for the test split. Leave out --held-out or them."
        )
    if trained and not find_spec("torch"):
        raise InputError("Shen's rows need torch. Install crosscam with its `train` extra: pip install '.[train]'")
    veri = read_veri(folder)
    veri = veri.held_out() if held_out else veri
    inputs, looks = Inputs.read(veri, orientations, ranking, trained), None
    if embeddings or weights or save_embeddings or veri.test.has_pictures:
        looks = Seeing(embeddings, weights, cores, device).source([veri.test]).whole()
        if save_embeddings:
            save_looks(save_embeddings, [veri.test], looks)
    rows = evaluate(veri, inputs, looks)
    kpc = score_kpc(inputs.marks, veri.test, looks) if inputs.marks and looks else None
    if as_json:
        print(table.as_json(rows, kpc))
        return
    table.print_table(veri, rows)
    if kpc:
        table.print_kpc(kpc)


def train_veri(
    folder: Folder,
    work: Annotated[Path, typer.Option(file_okay=False, help="The folder for the features and the new weights.")],
    features: Annotated[Features, typer.Option(help="The network that describes the pictures.")] = Features.KPEV,
    embeddings: EmbeddingsFile = None,
    steps: Annotated[int, typer.Option(min=1, help="How many batches each of five stages learns from.")] = 2000,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Fit Shen's Siamese potential and Path-LSTM on VeRi-776's labelled training split."""
    from pipeline.veri.folder import read_veri
    from pipeline.veri.looks import save_looks
    from pipeline.veri.shen import FEATURES_FILE, NETWORKS_FILE
    from pipeline.veri.training import train

    veri = read_veri(folder)
    work.mkdir(parents=True, exist_ok=True)
    looks = Seeing(embeddings, weights, cores, device, features).source([veri.train, veri.test]).whole()
    save_looks(work / FEATURES_FILE, [veri.train, veri.test], looks)
    say(f"Kept the features. To train on them again, give --embeddings {work / FEATURES_FILE}")
    train(veri, looks[: len(veri.train.names)], steps).save(work / NETWORKS_FILE)
    say(f"Wrote {work / NETWORKS_FILE}. Next: crosscam evaluate veri {folder} --trained {work}")


@simulate.command("veri")
def simulate_veri(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    cameras: Annotated[int, typer.Option(min=2, max=100, help="How many cameras stand along the street.")] = 20,
    minutes: Annotated[float, typer.Option(min=1, max=240, help="How long the traffic runs.")] = 30,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other cameras and traffic.")] = 1,
) -> None:
    """Write a simulated data set in VeRi-776's layout, to try the other commands on."""
    from pipeline.veri.simulated import write_folder

    console.print(f"Wrote {write_folder(folder, cameras, 60 * minutes, seed):,} pictures")


def replay_veri(folder: Path, out: Path, options: "Replay", name: SplitName | None, seeing: Seeing) -> None:
    from pipeline.veri.folder import read_veri
    from pipeline.veri.replay import replay_split

    veri = read_veri(folder)
    split = veri.train if name is SplitName.TRAIN else veri.test
    replay_split(veri, split, seeing.source([split]), out, options)
