"""What cameras would report of a simulated city's passages: made-up embeddings, with misses and wrong clocks."""

from dataclasses import dataclass

import numpy as np

from pipeline.simulator.city import Passage
from topology.arrays import Floats, Indices, Singles
from topology.sighting import Sighting

EPOCH_S = 1_772_434_800
PAINTS, SHAPES, MODELS = 12, 7, 120
OUTAGE_S = 500.0


@dataclass(frozen=True, slots=True)
class Sensing:
    seed: int = 0
    length: int = 128
    """Of an embedding."""
    noise: float = 1.0
    one_sided_share: float = 0.6
    """How much of what tells a vehicle apart shows from only one side."""
    marks: float = 0.5
    """How far vehicles of one model and paint differ."""
    decay: float = 0.0
    """A trained network uses few of its dimensions: the nth is scaled by n to the power of minus this."""
    missed_share: float = 0.04
    botched_share: float = 0.01
    """Sightings whose crop shows another vehicle."""
    clock_error_s: float = 0.0
    outages: int = 0
    lateness_s: float = 0.0
    turns: bool = False
    """Whether paths show a turn, or only their two ends."""


@dataclass(frozen=True, slots=True)
class Sensed:
    """In the order of arrival."""

    sightings: list[Sighting]
    vehicles: Indices
    true_ends_s: Floats


def sense(passages: list[Passage], sensing: Sensing) -> Sensed:
    rng = np.random.default_rng([sensing.seed, 1])
    vehicles, are_buses, cameras, starts_s, ends_s, headings_in, headings_out = map(
        np.array, zip(*passages, strict=True)
    )
    count = cameras.max() + 1
    # A picture's axes are right and down, so it mirrors the map.
    turns = np.exp(2j * np.pi * rng.random(count))[cameras]
    entering, leaving = (headings.conj() * turns for headings in (headings_in, headings_out))
    points = 0.5 + 0.5j + 0.4 * np.stack([-entering, 0 * entering, leaving], 1)
    points = points if sensing.turns else points[:, ::2]
    paths = (np.stack([points.real, points.imag], 2) + rng.normal(0, 0.02, (*points.shape, 2))).round(3).tolist()
    embeddings = _embeddings(
        vehicles, vehicles[are_buses], cameras, np.angle(entering + 1.1 * leaving), sensing, rng
    ).astype("<f2")

    dark_from_s = np.full(count, np.inf)
    dark_from_s[rng.choice(count, sensing.outages, False)] = rng.uniform(0.2, 0.7, sensing.outages) * ends_s[-1]
    dark_s = ends_s - dark_from_s[cameras]
    seen = (rng.random(len(ends_s)) > sensing.missed_share) & ~((dark_s > 0) & (dark_s < OUTAGE_S))
    order = np.argsort(ends_s + rng.uniform(0, sensing.lateness_s, len(ends_s)), kind="stable")
    order = order[seen[order]]
    shifts_s = EPOCH_S + rng.uniform(-sensing.clock_error_s, sensing.clock_error_s, count)[cameras]
    starts, ends = ((times_s + shifts_s).round(2).tolist() for times_s in (starts_s, ends_s))
    sightings = [
        Sighting(
            v=1,
            id=f"s{row}",
            camera=f"c{cameras[row]:02}",
            start=starts[row],
            end=ends[row],
            path=[(right, down) for right, down in paths[row]],
            model=f"simulated-{sensing.length}",
            embedding=embeddings[row].tobytes(),
        )
        for row in order.tolist()
    ]
    return Sensed(sightings, vehicles[order], ends_s[order])


def _embeddings(
    vehicles: Indices, buses: Indices, cameras: Indices, angles: Floats, sensing: Sensing, rng: np.random.Generator
) -> Singles:
    """Paint and shape show from all round. A model's and a vehicle's own features change smoothly with the view."""
    count = vehicles.max() + 1

    def directions(*shape: int) -> Singles:
        return rng.standard_normal((*shape, sensing.length), np.float32)

    def popular(kinds: int) -> Indices:
        shares = np.arange(1, kinds + 1) ** -rng.uniform(0.7, 1.2)
        return rng.choice(kinds, count, p=shares / shares.sum())

    paints, models, in_fleet = popular(PAINTS), popular(MODELS), rng.random(count) < rng.uniform(0.02, 0.1)
    paints[in_fleet], models[in_fleet] = 1, 3
    paints[buses], models[buses], in_fleet[buses] = PAINTS - 1, MODELS - 1, True
    shown = np.where(rng.random(len(vehicles)) < sensing.botched_share, rng.permutation(vehicles), vehicles)
    sides = np.stack([np.sin(angles).clip(0), (-np.sin(angles)).clip(0), np.abs(np.cos(angles))])
    looks = rng.uniform(0.6, 1.1) * directions(PAINTS)[paints[shown]]
    looks += rng.uniform(0.4, 0.8) * directions(SHAPES)[models[shown] % SHAPES]
    looks += 0.4 * directions(cameras.max() + 1)[cameras]
    for weights in (np.sqrt(1 - sensing.one_sided_share), *np.sqrt(sensing.one_sided_share) * sides[:, :, None]):
        own = 0.65 * directions(MODELS)[models] + sensing.marks * (1 - 0.4 * in_fleet[:, None]) * directions(count)
        looks += weights * (own[shown] + 0.7 * directions())
    blur = np.exp(rng.normal(0, 0.08, cameras.max() + 1)[cameras] + rng.normal(0, 0.08, len(cameras)))
    looks += 1.25 * sensing.noise * blur[:, None] * directions(len(vehicles))
    looks *= np.arange(1, sensing.length + 1) ** -sensing.decay
    return looks / np.linalg.norm(looks, axis=1, keepdims=True)
