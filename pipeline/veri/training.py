"""Fits Shen et al.'s networks on the labelled training split, in the paper's order (sections 3.1.2 and 3.2)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.console import progress_bars
from pipeline.evaluation.ranking import score_ranking
from pipeline.veri.folder import HELD_OUT_EVERY, Veri
from pipeline.veri.looks import Looks
from pipeline.veri.passes import pairs_within
from pipeline.veri.proposals import Sequences, camera_sequences
from pipeline.veri.shen import States, Trained
from topology.arrays import Indices, Mask
from workers.errors import InputError
from workers.networks.siamese import INNER_PRODUCT_SCALE, VISUAL_WIDTH, ShenNetworks, Siamese, path_steps

POSITIVES, NEGATIVES = 64, 192
"""In a batch: the paper's one to three."""
LEARNING_RATE, PRETRAINED_RATE, JOINT_RATE = 1e-2, 1e-4, 1e-4
PATH_QUERIES, STR_QUERIES = 800, 200
"""Paths come from a third of the vehicles at a time. That is about the test split's traffic, so they are as true."""
RANDOM_PAIRS = 2_000_000
STR_WEIGHTS = (0.0, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
LABELS = torch.tensor([1.0] * POSITIVES + [0.0] * NEGATIVES)

Groups = Iterable[tuple[Iterable[Tensor], float]]
"""Parameters, and their learning rate."""


@dataclass(frozen=True, slots=True)
class PathExamples:
    rows: Indices
    hops: Indices
    positives: Indices
    negatives: Indices

    def batch(self, rng: np.random.Generator) -> tuple[Indices, Indices]:
        chosen = np.r_[rng.choice(self.positives, POSITIVES), rng.choice(self.negatives, NEGATIVES)]
        return self.rows[chosen, : self.hops[chosen].max() + 1], self.hops[chosen]


def train(veri: Veri, looks: Looks, steps: int) -> Trained:
    """`looks` are the training split's. Each of five stages takes so many steps."""
    torch.manual_seed(0)
    # The batches are too small to share, and threads that wait for a busy core would make it several times slower.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rng, networks = np.random.default_rng(0), ShenNetworks(looks.embeddings.shape[1])
    networks.mean += torch.from_numpy(looks.embeddings.mean(0))
    states = States(veri.train.pictures, networks.standardise(torch.from_numpy(looks.embeddings)), veri.distances_m)
    vehicles, sequences = np.unique(veri.train.vehicles, return_inverse=True)[1], camera_sequences(veri.train)
    if not sequences or vehicles.max() < 2 * HELD_OUT_EVERY:
        raise InputError(f"{veri.train.folder} is too small to train on. Give more vehicles, each at several cameras.")
    _learn_identities(networks.pair, states, vehicles, steps, rng)
    networks.potential.load_state_dict(networks.pair.state_dict())
    neighbours = np.zeros(veri.distances_m.shape, bool)
    neighbours[tuple(np.array([sequence[:2] for sequence in sequences]).T)] = True
    _learn_pairs("the potential", networks.potential, states, vehicles, neighbours, steps, rng)
    _learn_pairs("pairs", networks.pair, states, vehicles, ~np.eye(len(neighbours), dtype=bool), steps, rng)
    _learn_paths(networks, states, _path_examples(networks, states, vehicles, sequences, rng), steps, rng)
    return Trained(networks, looks.model, _best_str_weight(networks, states, vehicles, rng))


def _learn_identities(
    network: Siamese, states: States, vehicles: Indices, steps: int, rng: np.random.Generator
) -> None:
    centres = nn.Parameter(torch.randn(vehicles.max() + 1, VISUAL_WIDTH) / VISUAL_WIDTH)

    def loss() -> Tensor:
        rows = rng.integers(len(vehicles), size=len(LABELS))
        cosines = network.project(states.features[rows]) @ functional.normalize(centres).T
        return functional.cross_entropy(INNER_PRODUCT_SCALE * cosines, torch.from_numpy(vehicles[rows]))

    _fit("identities", [([centres, network.projection.weight], LEARNING_RATE / 10)], loss, steps)


def _learn_pairs(
    name: str, network: Siamese, states: States, vehicles: Indices, allowed: Mask, steps: int, rng: np.random.Generator
) -> None:
    """On pairs whose earlier and later cameras are allowed."""
    same, others = np.transpose(pairs_within(vehicles)), np.sort(rng.integers(len(vehicles), size=(RANDOM_PAIRS, 2)))
    others = others[np.not_equal(*vehicles[others].T)]
    same, others = (pairs[allowed[tuple(states.pictures.cameras[pairs].T)]] for pairs in (same, others))

    def loss() -> Tensor:
        earlier, later = np.r_[rng.choice(same, POSITIVES), rng.choice(others, NEGATIVES)].T
        return functional.binary_cross_entropy_with_logits(_pair_log_odds(network, states, earlier, later), LABELS)

    rest = [parameter for parameter in network.parameters() if parameter is not network.projection.weight]
    _fit(name, [(rest, LEARNING_RATE), ([network.projection.weight], PRETRAINED_RATE)], loss, steps)


def _path_examples(
    networks: ShenNetworks, states: States, vehicles: Indices, sequences: Sequences, rng: np.random.Generator
) -> PathExamples:
    parts = []
    with progress_bars() as bars:
        for third in bars.track(range(HELD_OUT_EVERY), description="Proposing paths"):
            rows = np.flatnonzero(vehicles % HELD_OUT_EVERY == third)
            some = States(states.pictures[rows], states.features[rows], states.distances_m)
            queries, cameras = rng.permutation(len(rows))[:PATH_QUERIES], some.pictures.cameras
            for proposed in some.proposals(networks, queries, sequences):
                asked = queries[proposed.places, None]
                same = vehicles[rows[asked]] == vehicles[rows]
                kept = same | (rng.random(same.shape) < 2 * same.mean() * NEGATIVES / POSITIVES)
                kept &= cameras[asked] != cameras
                parts.append((rows[proposed.rows[kept]], proposed.hops[kept], same[kept]))
    rows, hops, same = map(np.concatenate, zip(*parts, strict=True))
    return PathExamples(rows, hops, np.flatnonzero(same), np.flatnonzero(~same))


def _learn_paths(
    networks: ShenNetworks, states: States, examples: PathExamples, steps: int, rng: np.random.Generator
) -> None:
    def loss(*, jointly: bool) -> Tensor:
        rows, hops = examples.batch(rng)
        used, places = np.unique(rows, return_inverse=True)
        narrowed = functional.embedding(torch.from_numpy(places), networks.narrow(states.features[used]))
        log_odds = networks.path(path_steps(narrowed, states.apart(rows[:, :-1], rows[:, 1:])), torch.from_numpy(hops))
        if jointly:
            log_odds = log_odds + _pair_log_odds(networks.pair, states, rows[:, 0], rows[np.arange(len(rows)), hops])
        return functional.binary_cross_entropy_with_logits(log_odds, LABELS)

    groups = [(networks.path.parameters(), LEARNING_RATE), (networks.narrow.parameters(), LEARNING_RATE / 10)]
    _fit("paths", groups, lambda: loss(jointly=False), steps)
    _fit("pairs and paths together", [(networks.parameters(), JOINT_RATE)], lambda: loss(jointly=True), steps)


@torch.no_grad()
def _best_str_weight(networks: ShenNetworks, states: States, vehicles: Indices, rng: np.random.Generator) -> float:
    queries, projected = rng.permutation(len(vehicles))[:STR_QUERIES], networks.pair.project(states.features)
    visual = networks.pair.visual(projected[queries] @ projected.T).numpy()
    relation, cameras = states.spatio_temporal_relation(queries), states.pictures.cameras
    visual[cameras[queries, None] == cameras] = -np.inf
    return max(STR_WEIGHTS, key=lambda each: score_ranking(visual - each * relation, queries, vehicles, cameras).map)


def _pair_log_odds(network: Siamese, states: States, earlier: Indices, later: Indices) -> Tensor:
    one, other = network.project(states.features[np.array([earlier, later])])
    return network((one * other).sum(1), states.apart(earlier, later))


def _fit(name: str, groups: Groups, loss: Callable[[], Tensor], steps: int) -> None:
    optimiser = torch.optim.Adam([{"params": parameters, "lr": rate} for parameters, rate in groups], fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    with progress_bars() as bars:
        for _ in bars.track(range(steps), description=f"Learning {name}"):
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()
            schedule.step()
