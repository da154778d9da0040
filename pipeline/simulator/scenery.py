"""What stands still: the road and its markings, pavements, buildings, trees and posts."""

from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np

from pipeline.simulator.mesh import Mesh, box, ellipsoid, panel
from pipeline.simulator.raster import GROUND, SCENERY, Renderer
from pipeline.simulator.streets import HEADINGS, LANE_M, PAVEMENT_M, Lane, Streets
from topology.arrays import Floats
from workers.boxes import Image

GROUND_PX_PER_M = 10
WALL_PX_PER_M = 16
STOREY_M, BAY_M = 3.2, 2.8
WALLS = (
    (88, 104, 156),
    (168, 192, 208),
    (150, 152, 156),
    (108, 136, 178),
    (198, 208, 212),
    (84, 92, 122),
    (160, 168, 150),
)
_LEAVES, _BARK, _METAL = (1, 1), (1, 5), (1, 9)
_SWATCHES = np.repeat(
    np.array([[(44, 104, 62, 0)], [(44, 58, 74, 0)], [(78, 76, 72, 60)]], np.uint8), 4, axis=0
).repeat(4, axis=1)


@dataclass(frozen=True, slots=True)
class Prop:
    mesh: Mesh
    texture: Image


class Scenery:
    def __init__(self, streets: Streets, rng: np.random.Generator) -> None:
        self._ground = _Ground(streets, rng).prop()
        blocks = product(range(-1, streets.columns), range(-1, streets.rows))
        self._props = [building for block in blocks for building in _buildings(streets, block, rng)]
        self._props += [prop for lane in _kerbs(streets) for prop in _furniture(streets, lane, rng)]
        self._props += [_signal_post(streets, lane) for lane in streets.approaches()]

    def draw(self, renderer: Renderer) -> None:
        for prop in self._props:
            renderer.draw(prop.mesh, prop.texture, SCENERY)
        renderer.draw(self._ground.mesh, self._ground.texture, GROUND)
        for prop in self._props:
            renderer.cast_shadow(prop.mesh)


def _kerbs(streets: Streets) -> list[Lane]:
    """One lane for each side of each street."""
    leaving = [lane.onward(0) for lane in streets.approaches()]
    return streets.approaches() + [lane for lane in leaving if not streets.has_signal(lane)]


def _mottle(texture: Image, rng: np.random.Generator, strengths: dict[int, float]) -> Image:
    """Add noise to the colours, with a strength for each size of blotch in pixels."""
    height, width = texture.shape[:2]
    for size, strength in strengths.items():
        coarse = rng.integers(0, int(2 * strength) + 1, (height // size + 2, width // size + 2), np.uint8)
        noise = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
        cv2.addWeighted(texture, 1, cv2.merge([noise, noise, noise, np.zeros_like(noise)]), 1, -strength, texture)
    return texture


class _Ground:
    def __init__(self, streets: Streets, rng: np.random.Generator) -> None:
        self._streets = streets
        self._low = -np.full(2, streets.block_m)
        self._high = np.array([streets.columns, streets.rows]) * streets.block_m
        width, height = ((self._high - self._low) * GROUND_PX_PER_M).astype(int)
        self._texture = np.tile(np.array([66, 118, 88, 0], np.uint8), (height, width, 1))
        asphalt, paving, kerb = rng.uniform(72, 122), rng.uniform(140, 175), streets.kerb_m
        for reach_m, grey in ((kerb + PAVEMENT_M + 1.5, paving), (kerb + 0.25, 195), (kerb, asphalt)):
            for lane in _kerbs(streets):
                self._strip(lane, (-kerb, streets.block_m + kerb), (-0.2, reach_m), grey)
        for lane in _kerbs(streets):
            self._wear(lane, asphalt, paving, rng)
            self._markings(lane)
        _mottle(self._texture, rng, {70: 7, 9: 3, 1: 5})

    def prop(self) -> Prop:
        (west, south), (east, north) = self._low, self._high
        corners = np.array([(west, south, 0), (east, south, 0), (east, north, 0), (west, north, 0)])
        return Prop(panel(corners, self._texels(corners[:, :2])), self._texture)

    def _texels(self, points: Floats) -> Floats:
        return (points - self._low) * GROUND_PX_PER_M

    def _strip(self, lane: Lane, before_m: tuple[float, float], right_m: tuple[float, float], grey: float) -> None:
        first, second = (
            self._texels(self._streets.beside(lane, *corner)) for corner in zip(before_m, right_m, strict=True)
        )
        (left, top), (right, bottom) = np.sort([first, second], axis=0).round().clip(0).astype(int)
        cv2.rectangle(
            self._texture, (left, top), (max(left, right - 1), max(top, bottom - 1)), (grey, grey, grey + 1, 0), -1
        )

    def _wear(self, lane: Lane, asphalt: float, paving: float, rng: np.random.Generator) -> None:
        streets = self._streets
        along = (streets.clearance_m, streets.block_m - streets.clearance_m)
        for index, side in product(range(streets.lanes), (-0.8, 0.8)):
            middle_m = (index + 0.5) * LANE_M + side
            self._strip(lane, along, (middle_m - 0.3, middle_m + 0.3), asphalt - 4)
        for before_m, right_m in rng.uniform((along[0], 0), (along[1] - 8, streets.kerb_m - 2), (3, 2)):
            grey = asphalt + rng.uniform(-14, 10)
            self._strip(lane, (before_m, before_m + rng.uniform(1, 8)), (right_m, right_m + rng.uniform(0.6, 2)), grey)
        for before_m in np.arange(*along, 1.6).tolist():
            self._strip(
                lane, (before_m, before_m + 0.1), (streets.kerb_m + 0.3, streets.kerb_m + PAVEMENT_M + 1.5), paving - 18
            )

    def _markings(self, lane: Lane) -> None:
        streets, white = self._streets, 215
        stop_m, start_m, edge_m = streets.clearance_m, streets.block_m - streets.clearance_m, streets.lanes * LANE_M
        self._strip(lane, (stop_m, start_m), (0.1, 0.2), white)
        self._strip(lane, (stop_m, start_m), (edge_m, edge_m + 0.1), white - 30)
        for index, before_m in product(range(1, streets.lanes), np.arange(stop_m, start_m - 3, 7.0).tolist()):
            self._strip(lane, (before_m, before_m + 3), (index * LANE_M - 0.08, index * LANE_M + 0.08), white)
        self._strip(lane, (stop_m - 0.4, stop_m), (0, edge_m), white)
        for near_m, right_m in product(
            (stop_m - 4.4, start_m + 1.4), np.arange(0.3, streets.kerb_m - 0.5, 1.1).tolist()
        ):
            self._strip(lane, (near_m, near_m + 3), (right_m, right_m + 0.5), white)


def _buildings(streets: Streets, block: tuple[int, int], rng: np.random.Generator) -> list[Prop]:
    """A ring of terraces round one block."""
    margin_m, depth_m = streets.kerb_m + PAVEMENT_M + 1, 4 * BAY_M
    low, side_m = np.array(block) * streets.block_m + margin_m, streets.block_m - 2 * margin_m
    buildings = []
    for axis, across_m in product((0, 1), (0, side_m - depth_m)):
        cuts_m = np.linspace(axis * depth_m, side_m - axis * depth_m, 7 - 2 * axis)
        for first_m, last_m in pairwise(cuts_m):
            if rng.random() < 0.9:
                corners = np.roll([[first_m, across_m], [last_m, across_m + depth_m]], axis, axis=1)
                buildings.append(_building(low + corners, rng))
    return buildings


def _building(corners: Floats, rng: np.random.Generator) -> Prop:
    (west, south), (east, north) = corners
    storeys = int(rng.integers(2, 5))
    texture, height_m = _facade(storeys, rng), storeys * STOREY_M
    outline, rows = np.array([(west, south), (east, south), (east, north), (west, north)]), len(texture) - 1
    parts = [panel(np.c_[outline, np.full(4, height_m)], np.zeros((4, 2)))]
    for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        columns = round(float(np.linalg.norm(end - start)) / BAY_M) * round(BAY_M * WALL_PX_PER_M)
        wall = [(*start, 0), (*end, 0), (*end, height_m), (*start, height_m)]
        parts.append(panel(wall, [(0, rows), (columns, rows), (columns, 0), (0, 0)]))
    return Prop(Mesh.join(parts), texture)


def _facade(storeys: int, rng: np.random.Generator) -> Image:
    wall = np.r_[np.multiply(WALLS[rng.integers(len(WALLS))], rng.uniform(0.85, 1.12)), 0]
    upper = np.tile(wall.astype(np.uint8), (round(STOREY_M * WALL_PX_PER_M), round(BAY_M * WALL_PX_PER_M), 1))
    shop, glass, inset = upper.copy(), (70, 58, 48, 255), int(rng.integers(9, 14))
    upper[10:40, inset - 2 : 2 - inset] = (212, 216, 218, 0)
    upper[12:37, inset:-inset] = glass
    upper[12:37, 22:24] = (212, 216, 218, 0)
    shop[3:12] = (*rng.integers(30, 170, 3), 40)
    shop[14:44, 4:-4] = glass
    shop[46:] = wall * 0.6
    facade = np.tile(np.vstack([*[upper] * (storeys - 1), shop]), (1, 8, 1))
    facade[:4] = (104, 100, 100, 0)
    return _mottle(facade, rng, {24: 5, 2: 4})


def signal_lamp(streets: Streets, lane: Lane, *, green: bool) -> Floats:
    return np.r_[streets.beside(lane, streets.clearance_m - 0.6, streets.kerb_m - 2), 4.05 if green else 4.75]


def _signal_post(streets: Streets, lane: Lane) -> Prop:
    head = (signal_lamp(streets, lane, green=True) + signal_lamp(streets, lane, green=False)) / 2
    head[:2] += 0.2 * np.array(HEADINGS[lane.heading])
    top = np.r_[streets.beside(lane, streets.clearance_m - 0.8, streets.kerb_m + 0.5), 5.1]
    parts = [
        box(top * (1, 1, 0) - (0.08, 0.08, 0), top + 0.08),
        box(np.minimum(top, head + (0, 0, 9)) - 0.05, np.maximum(top, head) + 0.05),
        box(head - (0.19, 0.19, 0.6), head + (0.19, 0.19, 0.6)),
    ]
    return Prop(Mesh.join(parts).in_colour_of(_METAL), _SWATCHES)


def _furniture(streets: Streets, lane: Lane, rng: np.random.Generator) -> list[Prop]:
    """Street lamps and trees along one kerb."""
    props = []
    for number, before_m in enumerate(
        np.arange(streets.clearance_m + 14, streets.block_m - streets.clearance_m, 14.0).tolist(), 1
    ):
        foot = np.r_[streets.beside(lane, before_m, streets.kerb_m + (1.6 if number % 2 else 0.6)), 0]
        if number % 2 == 0:
            post = [
                box(foot + (-0.07, -0.07, 0), foot + (0.07, 0.07, 4.6)),
                ellipsoid(foot + (0, 0, 4.7), (0.25, 0.25, 0.2)),
            ]
            props.append(Prop(Mesh.join(post).in_colour_of(_METAL), _SWATCHES))
        elif rng.random() < 0.75:
            clumps = [
                ellipsoid(foot + (0, 0, 3.8) + rng.normal(0, 0.5, 3), rng.uniform(0.4, 0.8, 3), 7) for _ in range(16)
            ]
            trunk = box(foot + (-0.12, -0.12, 0), foot + (0.12, 0.12, 3.4)).in_colour_of(_BARK)
            props.append(Prop(Mesh.join([trunk, Mesh.join(clumps).in_colour_of(_LEAVES)]), _SWATCHES))
    return props
