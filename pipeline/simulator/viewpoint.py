"""Where a simulated camera stands, and the light it sees by."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.simulator.mesh import unit
from topology.arrays import Floats

Point = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Viewpoint:
    eye: Point
    target: Point
    field_deg: float
    """The angle between the picture's left and right edges."""

    def focal_px(self, width: int) -> float:
        return float(width / 2 / np.tan(np.radians(self.field_deg) / 2))

    def projection(self, width: int, height: int) -> Floats:
        """The 3 x 4 matrix from a point to (column x depth, row x depth, depth)."""
        ahead = unit(np.subtract(self.target, self.eye, dtype=float))
        right = unit(np.cross(ahead, [0.0, 0.0, 1.0]))
        focal = self.focal_px(width)
        lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        turn = lens @ np.array([right, np.cross(ahead, right), ahead])
        return np.c_[turn, -turn @ self.eye]


@dataclass(frozen=True, slots=True)
class Light:
    to_sun: Point = (-0.35, -0.4, 0.85)
    sun: float = 0.5
    sky: float = 0.66

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        bearing, elevation, sun = rng.uniform(0, 2 * np.pi), rng.uniform(0.55, 1.4), rng.uniform(0.05, 0.7)
        to_sun = (np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation))
        return cls(to_sun, sun, rng.uniform(0.85, 1.05) - 0.65 * sun)


def placement(x: float, y: float, heading_rad: float) -> Floats:
    """The 4 x 4 matrix that puts a mesh on the ground."""
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def project(matrix: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The pixel and the depth of each point."""
    seen = points @ matrix[:, :3].T + matrix[:, 3]
    return seen[:, :2] / np.maximum(seen[:, 2:], 0.1), seen[:, 2]
