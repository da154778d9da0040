"""Every method's row of the VeRi-776 table, from whichever inputs there are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pipeline.evaluation.ranking import RankingScore, score_ranking
from pipeline.veri import huang, ours
from pipeline.veri.folder import Veri
from pipeline.veri.looks import Looks
from pipeline.veri.roads import Roads
from topology.arrays import Floats
from topology.graph import pgst

if TYPE_CHECKING:
    from pipeline.veri.shen import ShenScores

TIME_MODELS = {"normal": pgst.normal, "log-normal": pgst.log_normal, "histogram": pgst.histogram}
TRAIN_IDS, WITH_ORIENTATIONS = "training ids", "training ids and test orientations"


@dataclass(frozen=True, slots=True)
class Row:
    method: str
    score: RankingScore
    weights: str
    labels: str
    """Those of VeRi-776 that the row learned from. What its weights learned from is their own affair."""
    jaccard: float | None = None


@dataclass(frozen=True)
class Rows:
    veri: Veri

    def from_time(self) -> Iterator[Row]:
        pictures, queries = self.veri.test.pictures, self.veri.queries
        every_gap = huang.seen_gaps(self.veri.train, quickest_only=False)
        for name, model in TIME_MODELS.items():
            yield self._row(f"time-{name}", self._time(name))
            yield self._row(f"time-{name}-plain", huang.time_log_density(model, every_gap, pictures, queries))
        yield self._pairs_row("ours-pairs", self._timed, TRAIN_IDS)
        yield self._row("ours-no-pictures", self._timed.log_odds)

    def from_orientations(self, orientations: Floats, ranking: tuple[str, Floats] | None) -> Iterator[Row]:
        followed = self._follow(orientations)
        direction = self._direction(orientations, followed)
        for name in TIME_MODELS:
            yield self._row(f"pgst-{name}-true-orientation", self._time(name) + direction, labels=WITH_ORIENTATIONS)
        yield self._pairs_row("ours-pairs-true-orientation", followed, WITH_ORIENTATIONS)
        yield self._row("ours-true-orientation", followed.log_odds, labels=WITH_ORIENTATIONS)
        if ranking:
            name, log_odds = ranking
            yield self._row("ours-ranking-true-orientation", followed.log_odds + log_odds, name, WITH_ORIENTATIONS)

    def from_ranking(self, name: str, log_odds: Floats) -> Iterator[Row]:
        yield Row("ranking", self._score(log_odds), name, "none")
        yield self._row("ours-ranking", self._timed.log_odds + log_odds, name)

    def from_looks(self, looks: Looks) -> Iterator[Row]:
        cosines = looks.embeddings[self.veri.queries] @ looks.embeddings.T
        yield Row("kpev", self._score(cosines.astype(float)), looks.model, "none")
        if looks.poses is not None:
            direction = self._direction(looks.poses, self._follow(looks.poses))
            for name in TIME_MODELS:
                yield self._row(f"pgst-{name}", self._time(name) + direction, looks.model)
            yield self._row("kpgst", cosines * np.exp(self._time("log-normal") + direction), looks.model)
        yield self._row("ours", self._follow(looks.poses, looks).log_odds, looks.model)

    def from_shen(self, scores: "ShenScores", weights: str) -> Iterator[Row]:
        yield Row("siamese-visual", self._score(scores.visual), weights, TRAIN_IDS)
        yield self._row("siamese-visual-str", scores.with_str, weights)
        yield self._row("siamese", scores.siamese, weights)
        yield replace(self._row("chain-mrf", scores.chain, weights), jaccard=scores.jaccard)
        yield self._row("path-lstm", scores.path_lstm, weights)
        yield self._row("siamese-path-lstm", scores.siamese + scores.path_lstm, weights)
        yield self._row("ours-trained", self._follow(scores.projected.poses, scores.projected).log_odds, weights)

    @cached_property
    def _roads(self) -> Roads:
        return Roads.learn(self.veri.train, self.veri.distances_m)

    @cached_property
    def _seen_gaps(self) -> huang.SeenGaps:
        return huang.seen_gaps(self.veri.train)

    @cached_property
    def _timed(self) -> ours.Followed:
        return self._follow(None)

    def _follow(self, poses: Floats | None, looks: Looks | None = None) -> ours.Followed:
        embeddings = looks.embeddings if looks else None
        return ours.follow(self._roads, self.veri.test.pictures, self.veri.queries, poses, embeddings)

    def _time(self, model: str) -> Floats:
        return huang.time_log_density(TIME_MODELS[model], self._seen_gaps, self.veri.test.pictures, self.veri.queries)

    def _direction(self, poses: Floats, followed: ours.Followed) -> Floats:
        return huang.direction_log_probability(self.veri.test.pictures, self.veri.queries, poses, followed.bearings)

    def _pairs_row(self, method: str, followed: ours.Followed, labels: str) -> Row:
        pictures, queries = self.veri.test.pictures, self.veri.queries
        odds = self._roads.same_vehicle_odds(pictures, queries, followed.directions, followed.passes_per_s)
        return self._row(method, odds, labels=labels)

    def _row(self, method: str, scores: Floats, weights: str = "none", labels: str = TRAIN_IDS) -> Row:
        """For a method that knows the cameras. The task is to find other cameras' pictures, so its own go last."""
        cameras = self.veri.test.pictures.cameras
        elsewhere = np.where(cameras[self.veri.queries, None] == cameras, -np.inf, scores)
        return Row(method, self._score(elsewhere), weights, labels)

    def _score(self, scores: Floats) -> RankingScore:
        return score_ranking(scores, self.veri.queries, self.veri.test.vehicles, self.veri.test.pictures.cameras)
