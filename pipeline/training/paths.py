"""Teaches the live path's Path-LSTM on simulated cities, to correct the odds that the matcher found by itself there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pipeline.console import progress_bars
from pipeline.simulator.city import City, drive
from pipeline.simulator.sensing import Sensed, Sensing, sense
from topology.arrays import Indices, Mask, Singles
from topology.learning.knowledge import Knowledge
from topology.linker import Linker, Method
from topology.linking.assignment import CERTAIN_LOG_ODDS, ROUNDS, likeliest
from topology.linking.cues import WORTH
from topology.linking.weighing import MAX_VERDICT, STEP_WIDTH
from topology.parts import Part
from workers.matcher import FIRST_PASS, LIVE, PATH_LSTM, SECOND_PASS, Matcher, Pace
from workers.networks.path_lstm import PathLstm, arrays_of
from workers.snapshots import restore, snapshot

FIRST_SEED = 1000
"""Tests and benchmarks use lower ones."""
LIVE_TICKS_PER_SCENE = 4
PAIRS_PER_STEP, LEARNING_RATE = 5000, 0.006


@dataclass(frozen=True, slots=True)
class Scene:
    """The rival pairs of one moment. Rows are numbered from 0."""

    earlier: Indices
    later: Indices
    log_odds: Singles
    steps: Singles
    lengths: Indices
    due: Mask
    right: Mask


def make_path_lstm(work: Path, cities: int, steps: int) -> Path:
    """Each city's scenes are kept in `work`, so a second try skips the simulation."""
    scenes, folder = [], work / "cities"
    folder.mkdir(parents=True, exist_ok=True)
    with progress_bars() as bars:
        for seed in bars.track(range(FIRST_SEED, FIRST_SEED + cities), description="Matching simulated cities"):
            if not (path := folder / f"{seed}.msgpack").exists():
                path.with_suffix(".partial").write_bytes(snapshot(list(_scenes(seed))))
                path.with_suffix(".partial").replace(path)
            scenes += restore(path.read_bytes(), list[Scene])
    weights = work / "weights" / PATH_LSTM.name
    weights.parent.mkdir(exist_ok=True)
    np.savez(weights, **arrays_of(_fit(scenes, steps)))  # type: ignore[arg-type]
    return weights


def random_site(seed: int) -> tuple[City, Sensing]:
    """From a quiet corner to a busy district, and from easy embeddings to nearly useless ones."""
    rng = np.random.default_rng(seed)
    small, faulty, trained = rng.random(3) < (0.3, 0.3, 0.35)
    city = City(
        seed,
        blocks=int(rng.integers(3, 5) if small else rng.integers(6, 10)),
        cameras=int(rng.integers(3, 8) if small else rng.integers(12, 30)),
        minutes=rng.uniform(6, 30) if small else rng.uniform(18, 30),
        trips_per_hour=rng.uniform(800, 4000) if small else rng.uniform(4000, 14_000),
        block_m=rng.uniform(150, 550),
        one_way_share=rng.uniform(0, 0.6),
        signal_share=rng.uniform(0.2, 0.9),
        incidents=int(rng.integers(3)),
    )
    length = int(rng.choice([64, 128, 128, 256, 512]))
    sensing = Sensing(
        seed,
        length,
        noise=rng.uniform(0.3, 0.9) if trained else rng.uniform(0.7, 1.35) * (length / 128) ** 0.25,
        one_sided_share=rng.uniform(0.3, 0.8),
        marks=rng.uniform(0.35, 0.8),
        decay=rng.uniform(0.3, 0.8) * trained,
        missed_share=rng.uniform(0.08, 0.2) if faulty else rng.uniform(0.01, 0.07),
        botched_share=rng.uniform(0, 0.03) * rng.random(),
        clock_error_s=rng.uniform(0, 20) * faulty,
        outages=int(faulty and not small) * 2,
        turns=bool(rng.random() < 0.5),
    )
    return city, sensing


def _scenes(seed: int) -> Iterator[Scene]:
    """Half of the cities are seen live from a cold start, and half as recordings in their second pass."""
    city, sensing = random_site(seed)
    sensed = sense(drive(city), sensing)
    sightings = sorted(sensed.sightings, key=lambda each: each.end)
    pace, linker = LIVE, Linker(Knowledge.for_the_likes_of(sightings[0]))
    if seed % 2:
        first_pass, pace = Matcher([], FIRST_PASS, [Part.PATH_LSTM]), SECOND_PASS
        first_pass.consume(sightings)
        first_pass.finish()
        linker = next(iter(first_pass.second_pass().spaces.values()), linker)
    method = Method([], [], pace.delay_s, pace.review_s, None)
    places = {each.id: at for at, each in enumerate(sensed.sightings)}
    for tick, arrivals in groupby(sightings, lambda each: each.end // pace.tick_s + 1):
        linker.advance(list(arrivals), tick * pace.tick_s, replace(method, delay_s=np.inf))
        if linker.knowledge.routes and (pace is SECOND_PASS or tick % LIVE_TICKS_PER_SCENE == 0):
            yield from _scene(linker, pace, sensed, np.array([places[name] for name in linker.ids]))
        linker.advance([], tick * pace.tick_s, method)


def _scene(linker: Linker, pace: Pace, sensed: Sensed, places: Indices) -> Iterator[Scene]:
    """Of a sighting's candidates, the right one is its vehicle's nearest in time."""
    if not (window := linker.window):
        return
    until_s = linker.now_s - pace.delay_s
    _, weighed = linker.knowledge.weigh(window, lambda _, lengths: np.zeros(len(lengths)), [], until_s - pace.tick_s)
    pairs, due = weighed.pairs, window.ends_s[weighed.pairs.later] <= until_s
    if weighed.steps is None or weighed.lengths is None or not due.any():
        return
    earlier, later, right = places[pairs.earlier], places[pairs.later], np.zeros(len(pairs), bool)
    same = np.flatnonzero(sensed.vehicles[earlier] == sensed.vehicles[later])
    gaps_s = abs(sensed.true_ends_s[later] - sensed.true_ends_s[earlier])[same]
    right[same[likeliest(later[same], 1 / (1 + gaps_s))]] = True
    earlier, later = (np.unique(rows, return_inverse=True)[1] for rows in (earlier, later))
    yield Scene(earlier, later, pairs.cues @ WORTH, weighed.steps, weighed.lengths, due, right)


def _fit(scenes: list[Scene], steps: int) -> PathLstm:
    """The loss is that of the final probabilities, after rivals have competed, which is what calibrates them."""
    torch.manual_seed(0)
    network, rng = PathLstm(STEP_WIDTH), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps + 1)
    with progress_bars() as bars:
        for _ in bars.track(range(steps), description="Training the Path-LSTM"):
            optimiser.zero_grad()
            pairs = 0
            while pairs < PAIRS_PER_STEP:
                scene = scenes[rng.integers(len(scenes))]
                torch.autograd.backward(loss_on(scene, network) / PAIRS_PER_STEP)
                # Small scenes count for more than their pairs, so that quiet sites aren't drowned.
                pairs += len(scene.later) + PAIRS_PER_STEP // 20
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
            optimiser.step()
            schedule.step()
    return network


def loss_on(scene: Scene, network: PathLstm) -> Tensor:
    """Each due sighting's log-loss, over its candidates and "none of them"."""
    verdicts = MAX_VERDICT * torch.tanh(network(torch.tensor(scene.steps), torch.tensor(scene.lengths)) / MAX_VERDICT)
    later, due, right = torch.tensor(scene.later), torch.tensor(scene.due), torch.tensor(scene.right)
    chances = torch_link_probabilities(torch.tensor(scene.earlier), later, torch.tensor(scene.log_odds) + verdicts)
    unlinked = torch.tensor(np.setdiff1d(scene.later[scene.due], scene.later[scene.right]))
    outcomes = torch.cat([chances[due & right], 1 - _totals(later, chances)[unlinked]])
    return -torch.log(outcomes + 1e-3).sum()


def torch_link_probabilities(earlier: Tensor, later: Tensor, log_odds: Tensor) -> Tensor:
    """`topology.linking.assignment.link_probabilities`, with gradients."""
    claims = offers = odds = log_odds.double().clamp(max=CERTAIN_LOG_ODDS).exp()
    for _ in range(ROUNDS):
        offers = odds / (1 + _totals(earlier, claims)[earlier] - claims)
        claims = odds / (1 + _totals(later, offers)[later] - offers)
    return offers / (1 + _totals(later, offers)[later])


def _totals(rows: Tensor, values: Tensor) -> Tensor:
    return values.new_zeros(len(rows)).index_add(0, rows, values)
