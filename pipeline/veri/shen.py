"""The scores of Shen et al. 2017, for every query and picture."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pipeline.console import progress_bars
from pipeline.veri.folder import Pictures, Veri
from pipeline.veri.looks import Looks, read_arrays, save_arrays
from pipeline.veri.passes import gaps_s
from pipeline.veri.proposals import Proposed, Sequences, camera_sequences, path_jaccards, propose_all
from topology.arrays import Floats, Indices
from workers.engines.path_lstm import PathScorer
from workers.errors import InputError
from workers.networks.path_lstm import arrays_of
from workers.networks.siamese import ShenNetworks, path_steps

NETWORKS_FILE, FEATURES_FILE = "shen.npz", "shen-features.npz"
TIME_UNIT_S, DISTANCE_UNIT_M = 10.0, 100.0
"""The networks get log(1 + x) in these units, because raw gaps span five orders of magnitude."""


@dataclass(frozen=True, slots=True)
class Trained:
    networks: ShenNetworks
    model: str
    """Names the features that the networks were trained on."""
    str_weight: float

    def save(self, path: Path) -> None:
        settings = {"model": np.array(self.model), "str_weight": np.array(self.str_weight)}
        save_arrays(path, arrays_of(self.networks) | settings)

    @classmethod
    def load(cls, path: Path, looks: Looks) -> Self:
        arrays, networks = read_arrays(path), ShenNetworks(looks.embeddings.shape[1])
        try:
            model, str_weight = str(arrays.pop("model")), float(arrays.pop("str_weight"))
            networks.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except (KeyError, RuntimeError, TypeError):
            model = None
        if model != looks.model:
            raise InputError(f"{path} was not trained on the features {looks.model}. Run `crosscam train veri` again.")
        return cls(networks, model, str_weight)


@dataclass(frozen=True, slots=True)
class States:
    """The paper's visual-spatio-temporal states: one for each picture."""

    pictures: Pictures
    features: Tensor
    distances_m: Floats

    def apart(self, one: Indices, other: Indices) -> Tensor:
        times_s, cameras = self.pictures.times_s, self.pictures.cameras
        apart = np.empty((*np.broadcast_shapes(one.shape, other.shape), 2), np.float32)
        apart[..., 0] = np.abs(times_s[other] - times_s[one]) / TIME_UNIT_S
        apart[..., 1] = self.distances_m[cameras[one], cameras[other]] / DISTANCE_UNIT_M
        return torch.from_numpy(np.log1p(apart, out=apart))

    def spatio_temporal_relation(self, queries: Indices) -> Floats:
        """STR (Shen et al., equation 22): the nearer in time and space, the lower."""
        distances_m = self.distances_m[np.ix_(self.pictures.cameras[queries], self.pictures.cameras)]
        scale = self.pictures.span_s * max(self.distances_m.max(), 1)
        return np.abs(gaps_s(self.pictures, queries)) * distances_m / scale

    def proposals(self, networks: ShenNetworks, queries: Indices, sequences: Sequences) -> Iterator[Proposed]:
        projected = networks.potential.project(self.features).detach()

        @torch.no_grad()
        def psi(earlier: Indices, later: Indices) -> Floats:
            (sources, down), (targets, across) = (np.unique(rows, return_inverse=True) for rows in (earlier, later))
            inner_products = (projected[sources] @ projected[targets].T)[down, across]
            return networks.potential(inner_products, self.apart(earlier, later)).double().sigmoid().numpy()

        return propose_all(self.pictures, queries, sequences, psi)


@dataclass(frozen=True, slots=True)
class ShenScores:
    """Queries x pictures."""

    visual: Floats
    with_str: Floats
    siamese: Floats
    chain: Floats
    path_lstm: Floats
    jaccard: float | None
    projected: Looks
    """Each picture as the Siamese network sees it."""


@torch.no_grad()
def score_all(trained: Trained, veri: Veri, looks: Looks) -> ShenScores:
    networks, queries, pictures = trained.networks, veri.queries, veri.test.pictures
    states = States(pictures, networks.standardise(torch.from_numpy(looks.embeddings)), veri.distances_m)
    projected, narrowed = networks.pair.project(states.features), networks.narrow(states.features)
    inner_products, everything = projected[queries] @ projected.T, np.arange(len(pictures))
    siamese, chain, path_lstm = np.empty((3, len(queries), len(pictures)))
    for place in range(len(queries)):
        siamese[place] = networks.pair(inner_products[place], states.apart(queries[[place]], everything)).numpy()
    scorer, jaccards = PathScorer(arrays_of(networks.path)), []
    with progress_bars() as bars:
        bar = bars.add_task("Proposing and judging paths", total=len(queries))
        for proposed in states.proposals(networks, queries, camera_sequences(veri.train)):
            chain[proposed.places] = proposed.mean_potentials
            for place, paths, hops in zip(proposed.places, proposed.rows, proposed.hops, strict=True):
                path_lstm[place] = judge(paths, hops, states, narrowed, scorer)
            jaccards += path_jaccards(proposed, queries, veri.test)
            bars.advance(bar, len(proposed.places))
    visual = networks.pair.visual(inner_products.double()).numpy()
    with_str = visual - trained.str_weight * states.spatio_temporal_relation(queries)
    jaccard = round(100 * float(np.mean(jaccards)), 2) if jaccards else None
    return ShenScores(
        visual, with_str, siamese, chain, path_lstm, jaccard, replace(looks, embeddings=projected.numpy())
    )


def judge(paths: NDArray[np.int32], hops: Indices, states: States, narrowed: Tensor, scorer: PathScorer) -> Floats:
    """One query's paths form a tree, and the Path-LSTM reads each branch of it once."""
    log_odds, going, memory = np.empty(len(hops)), np.arange(len(hops)), scorer.blank(1)
    branches = np.zeros(len(hops), np.intp)
    for hop in range(hops.max()):
        keys = branches * len(narrowed) + paths[going, hop + 1]
        _, examples, following = np.unique(keys, return_index=True, return_inverse=True)
        rows, memory = paths[going[examples], hop : hop + 2].astype(np.intp), memory.take(branches[examples], 2)
        features = torch.embedding(narrowed, torch.from_numpy(rows))
        scorer.advance(memory, path_steps(features, states.apart(rows[:, :1], rows[:, 1:]))[:, 0].numpy())
        log_odds[going] = scorer.log_odds(memory)[following]
        longer = hops[going] > hop + 1
        going, branches = going[longer], following[longer]
    return log_odds
