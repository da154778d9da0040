"""The detector's batches: windows of real pictures, some with rendered vehicles added, and of simulated streets."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from pipeline.simulator.film import Appearance, Film, Town
from pipeline.simulator.portrait import portray
from pipeline.simulator.streets import Streets
from pipeline.simulator.vehicles import population
from pipeline.simulator.viewpoint import Light, Viewpoint
from pipeline.training.degrade import FADED_SHARE, degrade, fade, relight
from pipeline.training.labels import DOUBTFUL_SCORE, SURE_SCORE
from workers.boxes import CLASSES, Detections, Image, areas, centres, intersections, sizes
from workers.engines.cells import input_scale
from workers.engines.resizing import resized

WINDOW_PX = 256
SIMULATED_SHARE, PASTED_SHARE = 0.2, 0.18
SMALLEST_PX = 5
VIEWS_PER_TOWN, FRAMES_PER_VIEW = 14, 5
FIRST_TOWN_SEED = 1000
"""The demo, the tests and the benchmarks use lower seeds, so their towns are never trained on."""


@dataclass(frozen=True, slots=True)
class Scene:
    picture: Image
    vehicles: Detections


class Scenes:
    def __init__(self, real: list[Scene], simulated: list[Scene]) -> None:
        self._real, self._simulated = real, simulated
        self._vehicles = population(np.random.default_rng(FIRST_TOWN_SEED), 600)
        # Real pictures have few motorcycles.
        self._vehicles += 5 * [vehicle for vehicle in self._vehicles if vehicle.body.kind == "motorcycle"]
        busy = np.array([0.5 + (scene.vehicles.scores >= SURE_SCORE).sum() for scene in real]) ** 0.6
        self._real_shares = busy / busy.sum()

    def sample(self, rng: np.random.Generator) -> Scene:
        source = rng.random()
        if source < SIMULATED_SHARE:
            scene = _window(self._simulated[rng.integers(len(self._simulated))], rng)
        else:
            scene = _window(self._real[rng.choice(len(self._real), p=self._real_shares)], rng)
        if source > 1 - PASTED_SHARE:
            for _ in range(rng.integers(2, 7)):
                scene = self._paste(scene, rng)
        picture = relight(scene.picture, rng, 1.0)
        if rng.random() < FADED_SHARE:
            picture = fade(picture, rng)
        if rng.random() < 0.3:
            picture = np.ascontiguousarray(picture[..., rng.permutation(3) if rng.random() < 0.7 else [1, 1, 1]])
        if rng.random() < 0.5:
            picture = degrade(picture, rng, rng.uniform(0.55, 1))
        return Scene(picture, scene.vehicles)

    def _paste(self, scene: Scene, rng: np.random.Generator) -> Scene:
        """Add a vehicle, often small or from above, as the teacher misses those."""
        size = int(np.exp(rng.uniform(np.log(22), np.log(70 if rng.random() < 0.6 else WINDOW_PX))))
        elevation_rad = rng.uniform(0.1, 0.5) if rng.random() < 0.45 else rng.uniform(0.5, 1.55)
        left, top = rng.integers(0, WINDOW_PX - size + 1, 2)
        patch = scene.picture[top : top + size, left : left + size]
        vehicle = self._vehicles[rng.integers(len(self._vehicles))]
        portrait = portray(
            vehicle, patch, rng.uniform(0, 2 * np.pi), elevation_rad, rng.uniform(10, 40), Light.random(rng)
        )
        box, known = portrait.box[None] + [left, top, left, top], scene.vehicles
        if (intersections(box, known.boxes) > 0.3 * areas(known.boxes)).any():
            return scene
        patch[:] = portrait.picture
        shares = np.vstack([known.class_shares, _class_shares(vehicle.body.vehicle_class)])
        return Scene(scene.picture, Detections(np.vstack([known.boxes, box]), np.r_[known.scores, 1], shares))


def _window(scene: Scene, rng: np.random.Generator) -> Scene:
    """A square of the scene near the size at which the detector will see it, usually round a vehicle."""
    limits, known = np.array(scene.picture.shape[1::-1]), scene.vehicles
    scale = input_scale(*limits) * np.exp(rng.uniform(-0.45, 0.55) + rng.uniform(-0.12, 0.12, 2))
    middle, sure = rng.uniform(0, limits), np.flatnonzero(known.scores >= SURE_SCORE)
    if len(sure) and rng.random() < 0.85:
        heights = sizes(known.boxes[sure])[:, 1] + 1
        chosen = known.boxes[rng.choice(sure, p=heights / heights.sum())]
        scale *= min(1, rng.uniform(0.3, 1.1) * WINDOW_PX / (sizes(chosen) * scale + 1).max())
        middle = centres(chosen) + rng.uniform(-0.45, 0.45, 2) * WINDOW_PX / scale
    span = np.minimum(WINDOW_PX / scale, limits).astype(int)
    left, top = (middle - span / 2).clip(0, limits - span).astype(int)
    width, height = (span * scale).round().clip(1, WINDOW_PX).astype(int)
    picture = np.full((WINDOW_PX, WINDOW_PX, 3), 114, np.uint8)
    picture[:height, :width] = resized(scene.picture[top : top + span[1], left : left + span[0]], width, height)

    whole = (known.boxes - [left, top, left, top]) * np.tile([width, height] / span, 2)
    boxes = whole.clip(0, [width, height] * 2)
    clear = (areas(boxes) > 0.3 * areas(whole)) & (sizes(boxes).min(1) >= SMALLEST_PX)
    if rng.random() < 0.5:
        picture, boxes = picture[:, ::-1].copy(), boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [WINDOW_PX, 0, WINDOW_PX, 0]
    vehicles = replace(known, boxes=boxes, scores=np.where(clear, known.scores, DOUBTFUL_SCORE))
    return Scene(picture, vehicles[areas(boxes) > 0])


def film_towns(count: int, cores: int) -> list[Scene]:
    with ThreadPoolExecutor(cores) as pool:
        towns = pool.map(lambda number: list(_film_town(FIRST_TOWN_SEED + number)), range(count))
        return [scene for town in towns for scene in town]


def _film_town(seed: int) -> Iterator[Scene]:
    rng = np.random.default_rng(seed)
    streets = Streets(2, 1, lanes=int(rng.integers(1, 4)))
    town = Town.build(
        streets, seed, duration_s=90, per_lane_hour=rng.uniform(400, 800), parked_share=rng.uniform(0, 0.4)
    )
    for _ in range(VIEWS_PER_TOWN):
        x, side = rng.uniform(-50, 150), rng.uniform(-streets.kerb_m, streets.kerb_m)
        ahead = rng.choice([-1, 1]) * (rng.uniform(0.5, 8) if rng.random() < 0.25 else rng.uniform(10, 40))
        viewpoint = Viewpoint((x, side, rng.uniform(5.5, 18)), (x + ahead, rng.uniform(-3, 3), 0), rng.uniform(35, 75))
        film = Film(town, viewpoint, Light.random(rng), (640, 360))
        for time_s in rng.uniform(0, 90, FRAMES_PER_VIEW).tolist():
            picture, appearances = film.frame(time_s)
            yield Scene(picture, _exact_labels(town, appearances))


def _exact_labels(town: Town, appearances: list[Appearance]) -> Detections:
    shown = [appearance for appearance in appearances if appearance.visible_share > 0.1]
    return Detections(
        np.array([appearance.box for appearance in shown]).reshape(-1, 4),
        np.array([1.0 if appearance.visible_share > 0.3 else DOUBTFUL_SCORE for appearance in shown]),
        np.array([_class_shares(town.trips[each.trip].vehicle.body.vehicle_class) for each in shown]).reshape(
            -1, len(CLASSES)
        ),
    )


def _class_shares(name: str) -> list[float]:
    return [float(name == other) for other in CLASSES]
