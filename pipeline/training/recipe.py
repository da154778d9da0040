"""The stages of training. Each reads what the earlier ones left in a work folder, and resumes where it stopped."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import msgspec
from torch import nn

from pipeline.console import progress_bars
from pipeline.pictures import PICTURE_SUFFIXES, files_under, read_picture
from pipeline.training.descriptor import train_descriptor
from pipeline.training.detector import train_detector
from pipeline.training.identities import Identities, Mix, read_identities
from pipeline.training.labels import LabelledPicture, read_labels, read_opinions
from pipeline.training.loop import ON_GPU, Plan
from pipeline.training.published import train_as_published
from pipeline.training.scenes import Scene, Scenes, film_towns
from pipeline.training.veri import read_veri_identities
from workers.engines.weights import DESCRIPTOR_FILE, DETECTOR_FILE, SHIPPED_WEIGHTS, Preset, Weights
from workers.errors import InputError
from workers.networks.detector import Detector
from workers.networks.paper import PaperKpev
from workers.networks.presets import new_descriptor
from workers.networks.weights import load_weights, save_weights

BACKDROPS = 500
MIXES = {Preset.COMPACT: Mix(rendered=18, real=10), Preset.PAPER: Mix(rendered=10, real=3)}
VERI_MIX = Mix(rendered=0, real=1, repainted_share=0)
"""It has keypoints and poses of its own, so no renders are needed."""
PUBLISHED_BATCH = 64


def label(pictures: list[Path], work: Path) -> None:
    from pipeline.training.teacher import Teacher

    folder = work / "labels"
    folder.mkdir(parents=True, exist_ok=True)
    done = {(Path(opinion.picture), opinion.mirrored) for opinion in read_opinions(folder)}
    wanted = [view for view in product(pictures, (False, True)) if view not in done]
    teacher = Teacher()
    with (folder / "teacher.jsonl").open("ab", buffering=0) as file, progress_bars() as bars:
        for path, mirrored in bars.track(wanted, description="Labelling"):
            file.write(msgspec.json.encode(teacher.look(path, read_picture(path), mirrored)) + b"\n")


def make_detector(work: Path, steps: int, towns: int, start_from: Path | None, cores: int) -> Path:
    with ThreadPoolExecutor(cores) as pool:
        real = list(pool.map(lambda labelled: Scene(read_picture(labelled.path), labelled.vehicles), _labelled(work)))
    network = Detector(pretrained=start_from is None)
    if start_from:
        load_weights(network, start_from / DETECTOR_FILE)
    scenes = Scenes(real, film_towns(towns, cores))
    plan = Plan(
        steps, work / "detector.pt", cores, _digest(towns, [work / "labels"], start_from and start_from / DETECTOR_FILE)
    )
    train_detector(network, scenes, plan, is_trained=start_from is not None)
    return _publish(network, work / "weights" / DETECTOR_FILE, start_from)


@dataclass(frozen=True, slots=True)
class Lessons:
    """What the descriptor learns from, besides what the work folder holds, and how."""

    crop_folders: list[Path]
    veri: Path | None
    towns: int
    as_published: bool
    batch: int | None


def make_descriptor(
    work: Path, lessons: Lessons, preset: Preset, steps: int, start_from: Path | None, cores: int
) -> Path:
    if start_from and (found := Weights(start_from).preset) is not preset:
        raise InputError(f"{start_from} holds a descriptor of the {found} preset. Give --preset {found}.")
    if lessons.as_published and preset is not Preset.PAPER:
        raise InputError("The paper's recipe is for the paper's networks. Give --preset paper too.")
    identities = _identities(work, lessons, preset, cores)
    network = new_descriptor(preset, pretrained=start_from is None)
    if start_from:
        load_weights(network, start_from / DESCRIPTOR_FILE)
    work.mkdir(parents=True, exist_ok=True)
    folders = [work / "tracks", work / "poses" / "train", *lessons.crop_folders, *filter(None, [lessons.veri])]
    options = (lessons.towns, lessons.as_published, lessons.batch)
    plan = Plan(
        steps,
        work / f"{preset}-descriptor.pt",
        cores,
        _digest(options, folders, start_from and start_from / DESCRIPTOR_FILE),
    )
    if lessons.as_published and isinstance(network, PaperKpev):
        train_as_published(network, identities, plan)
    else:
        train_descriptor(network, identities, plan)
    return _publish(network, work / "weights" / DESCRIPTOR_FILE, start_from)


def _identities(work: Path, lessons: Lessons, preset: Preset, cores: int) -> Identities:
    own = [each for each in (work / "tracks", work / "poses" / "train") if files_under([each], PICTURE_SUFFIXES)]
    real, mix = [read_identities(folder) for folder in lessons.crop_folders + own], MIXES[preset]
    crops = 2 * (mix.rendered + len(real) * mix.real) * (2 if ON_GPU else 1)
    if lessons.veri:
        real, mix, crops = [*real, read_veri_identities(lessons.veri)], VERI_MIX, PUBLISHED_BATCH
    if lessons.as_published:
        mix, crops = mix._replace(repainted_share=0), PUBLISHED_BATCH
    labelled = read_labels(work / "labels")
    backdrops = [read_picture(each.path) for each in labelled[:: max(1, len(labelled) // BACKDROPS)]]
    backdrops += [scene.picture for scene in film_towns(lessons.towns, cores)]
    return Identities(real, backdrops, mix.scaled_to(lessons.batch or crops, len(real)), preset.crop_px)


def _digest(options: object, folders: list[Path], start: Path | None) -> str:
    """Files are known by their names and sizes, so the work may move to another machine."""
    files = sorted((path.name, path.stat().st_size) for each in folders for path in each.rglob("*") if path.is_file())
    return hashlib.sha256(repr((options, files)).encode() + (start.read_bytes() if start else b"")).hexdigest()


def _publish(network: nn.Module, path: Path, start_from: Path | None) -> Path:
    """The other network is that of the start, or else the shipped one, so that the folder serves for --weights."""
    save_weights(network, path)
    for name in (DETECTOR_FILE, DESCRIPTOR_FILE):
        if not path.with_name(name).exists():
            source = start_from if start_from and (start_from / name).exists() else SHIPPED_WEIGHTS
            shutil.copyfile(source / name, path.with_name(name))
    return path


def _labelled(work: Path) -> list[LabelledPicture]:
    labelled = read_labels(work / "labels")
    if not labelled:
        raise InputError(f"{work} has no labelled pictures. Run `crosscam train label` with this work folder first.")
    return labelled
