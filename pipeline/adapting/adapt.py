"""Fine-tunes the descriptor on the earlier vehicles of a run, and keeps it only if it does better on the rest."""

import shlex
import shutil
from pathlib import Path

import numpy as np

from pipeline.adapting.kept import kept_vehicles
from pipeline.adapting.samples import Vehicle, gather
from pipeline.adapting.trial import MIN_PAIRS, Trial, is_better
from pipeline.console import printable, results
from pipeline.store import log
from pipeline.store.database import Store
from pipeline.store.stretches import stored_stretches
from pipeline.training.descriptor import train_descriptor
from pipeline.training.identities import Crop, Identities, Identity, Mix
from pipeline.training.loop import Plan
from pipeline.training.scenes import film_towns
from workers.boxes import Image
from workers.engines.cpu import CpuEngine
from workers.engines.weights import Weights
from workers.errors import InputError
from workers.networks.presets import new_descriptor
from workers.networks.weights import load_weights, save_weights

HELD_SHARE = 0.3
LEARNING_RATE = 6e-4
MIX = Mix(rendered=5, real=24)
"""Rendered vehicles keep the keypoints and the pose from being forgotten."""


def adapt(store: Store, kept: Path, weights: Weights, steps: int, cores: int) -> None:
    """Better weights go to the folder `kept`."""
    with store.reading() as connection:
        work = kept.absolute().parent / f".adapting-{weights.model}-{log.last_position(connection)}-{steps}"
        if on_recordings := bool(stored_stretches(connection)):
            vehicles, backdrops = gather(connection, weights.preset.crop_px, cores)
        else:
            vehicles, backdrops = kept_vehicles(connection, weights.preset.crop_px), []
    first_held = round((1 - HELD_SHARE) * len(vehicles))
    taught, held = vehicles[:first_held], vehicles[first_held:]
    identities, trial = [crops for crops in map(_crops, taught) if len(crops) > 1], Trial.of(held)
    if min(len(identities), len(trial.pairs)) < MIN_PAIRS:
        raise InputError(f"{store.name} has too few vehicles to learn from and to test on. It takes about 150.")
    backdrops = backdrops or [scene.picture for scene in film_towns(1, cores)]
    candidate = _train(weights, identities, backdrops, work, steps, cores)
    before, after = (trial.errors(CpuEngine(each)) for each in (weights, candidate))
    question = "across a confident link" if trial.across_cameras else "across its own track"
    results.print(
        f"Learned from {len(identities):,} vehicles. Among the latest, which were held aside, finding a vehicle "
        f"{question} by its looks alone failed {before.sum()} times of {len(before)} before, and {after.sum()} after.",
        soft_wrap=True,
    )
    if is_better(before, after):
        shutil.copytree(candidate.folder, kept, dirs_exist_ok=True)
        use = "crosscam run SOURCE... --out NEW_RUN" if on_recordings else "restart the cameras' workers with"
        advice = f"Kept as {candidate.model}. Next: {use} --weights {shlex.quote(str(kept))}"
    else:
        advice = "That is not clearly better, so nothing was kept."
    results.print(printable(advice), soft_wrap=True)
    shutil.rmtree(work)


def _crops(vehicle: Vehicle) -> Identity:
    return [Crop(np.asarray(crop.picture), np.zeros(4)) for sample in vehicle for crop in sample.crops]


def _train(
    weights: Weights, identities: list[Identity], backdrops: list[Image], work: Path, steps: int, cores: int
) -> Weights:
    network, candidate = new_descriptor(weights.preset), Weights(work / "weights")
    load_weights(network, weights.descriptor)
    work.mkdir(parents=True, exist_ok=True)
    plan = Plan(steps, work / "descriptor.pt", cores)
    train_descriptor(network, Identities([identities], backdrops, MIX, weights.preset.crop_px), plan, LEARNING_RATE)
    save_weights(network, candidate.descriptor)
    shutil.copyfile(weights.detector, candidate.detector)
    return candidate
