"""A population of vehicles in which, as on a real street, a few models and colours are most of the traffic."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pipeline.simulator import bodies
from pipeline.simulator.bodies import Body
from pipeline.simulator.livery import TYRE_TEXEL, Livery, Paint, paint_texture, wrap
from pipeline.simulator.mesh import Mesh, facing
from topology.arrays import Floats
from workers.boxes import Image

# Blue, green, red, and the share of vehicles.
COLOURS = {
    (228, 228, 226): 0.19,
    (26, 25, 25): 0.14,
    (170, 167, 163): 0.12,
    (88, 85, 82): 0.11,
    (135, 62, 26): 0.08,
    (70, 38, 22): 0.05,
    (34, 30, 172): 0.09,
    (36, 26, 96): 0.04,
    (52, 88, 36): 0.04,
    (135, 165, 184): 0.04,
    (196, 158, 104): 0.04,
    (40, 190, 228): 0.03,
    (28, 104, 216): 0.03,
}
MODELS = 120
LOOK_ALIKE_SHARE = 0.12
"""Vehicles with the model and paint of an earlier one. Only their marks can differ, and often don't."""


@dataclass(frozen=True)
class Vehicle:
    body: Body
    livery: Livery

    @cached_property
    def texture(self) -> Image:
        return paint_texture(self.body, self.livery)

    @cached_property
    def mesh(self) -> Mesh:
        wheels = wrap(bodies.wheels(self.body), self.body)
        wheels.texels[np.abs(facing(wheels.corners)[:, 1]) < 0.5] = TYRE_TEXEL
        return Mesh.join([wrap(bodies.solids(self.body), self.body), wheels])

    @cached_property
    def points(self) -> Floats:
        """Every corner of the mesh, once."""
        return np.unique(self.mesh.corners.reshape(-1, 3), axis=0)

    def look_alike(self, rng: np.random.Generator) -> "Vehicle":
        return Vehicle(self.body, replace(self.livery, marks_seed=int(rng.integers(2**32))))


def population(rng: np.random.Generator, count: int) -> list[Vehicle]:
    models = [(bodies.random_body(rng), int(rng.integers(2**32))) for _ in range(min(MODELS, 2 * count))]
    popularity = 1 / (12 + np.arange(len(models)))
    vehicles: list[Vehicle] = []
    for _ in range(count):
        if vehicles and rng.random() < LOOK_ALIKE_SHARE:
            vehicles.append(vehicles[rng.integers(len(vehicles))].look_alike(rng))
            continue
        body, model_seed = models[rng.choice(len(models), p=popularity / popularity.sum())]
        livery = Livery(_paint(rng, list(COLOURS.values())), _paint(rng, None), model_seed, int(rng.integers(2**32)))
        vehicles.append(Vehicle(body, livery))
    return vehicles


def _paint(rng: np.random.Generator, shares: list[float] | None) -> Paint:
    colour = np.array(list(COLOURS)[rng.choice(len(COLOURS), p=shares)])
    tint = rng.normal(0, 2 + 0.08 * np.ptp(colour), 3)
    blue, green, red = (colour * rng.uniform(0.9, 1.08) + tint).clip(8, 245).tolist()
    return blue, green, red, 130
