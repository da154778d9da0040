"""Triangle meshes, and the few solids that vehicles and scenery are made of."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from topology.arrays import Floats


@dataclass(frozen=True, slots=True)
class Mesh:
    """Arrays are triangles x corners x coordinates. Corners run anticlockwise, seen from outside."""

    corners: Floats
    normals: Floats
    texels: Floats
    """Each corner's column and row in the texture."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([part.corners for part in parts]),
            np.concatenate([part.normals for part in parts]),
            np.concatenate([part.texels for part in parts]),
        )

    def in_colour_of(self, texel: ArrayLike) -> Self:
        return replace(self, texels=np.zeros_like(self.texels) + np.asarray(texel))


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def facing(corners: Floats) -> Floats:
    """The unit normal of each triangle."""
    return unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def flat(corners: Floats) -> Mesh:
    return Mesh(corners, np.repeat(facing(corners)[:, None], 3, axis=1), np.zeros((len(corners), 3, 2)))


def panel(corners: ArrayLike, texels: ArrayLike) -> Mesh:
    """A quadrilateral that shows part of a texture."""
    halves = [[0, 1, 2], [0, 2, 3]]
    return replace(flat(np.asarray(corners, float)[halves]), texels=np.asarray(texels, float)[halves])


def loft(rings: Floats, *, smooth: bool = True) -> Mesh:
    """A closed skin over rings x points x 3. Each ring runs anticlockwise, seen from the next."""

    def triangles(grid: Floats) -> Floats:
        turned = np.roll(grid, -1, axis=1)
        first = np.stack([grid[:-1], turned[:-1], turned[1:]], axis=2)
        second = np.stack([grid[:-1], turned[1:], grid[1:]], axis=2)
        return np.concatenate([first, second]).reshape(-1, 3, 3)

    def cap(ring: Floats) -> Mesh:
        return flat(np.stack([np.broadcast_to(ring.mean(0), ring.shape), ring, np.roll(ring, -1, axis=0)], axis=1))

    skin = flat(triangles(rings))
    if smooth:
        around = unit(np.roll(rings, -1, axis=1) - rings) + unit(rings - np.roll(rings, 1, axis=1))
        skin = replace(skin, normals=triangles(unit(np.cross(around, np.gradient(rings, axis=0)))))
    return Mesh.join([skin, cap(rings[0, ::-1]), cap(rings[-1])])


def box(low: ArrayLike, high: ArrayLike) -> Mesh:
    (x0, y0, z0), (x1, y1, z1) = np.asarray(low), np.asarray(high)
    return loft(np.array([[(x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z)] for z in (z0, z1)], float), smooth=False)


def ellipsoid(centre: ArrayLike, radii: ArrayLike, detail: int = 8) -> Mesh:
    latitude = np.linspace(-1.35, 1.35, detail * 3 // 4)[:, None]
    longitude = np.linspace(0, 2 * np.pi, detail, endpoint=False)
    sphere = np.broadcast_arrays(
        np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    )
    return loft(np.stack(sphere, axis=-1) * np.asarray(radii) + np.asarray(centre))


def wheel(x: float, y: float, radius: float, width: float) -> Mesh:
    angle = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rim = np.c_[x + radius * np.sin(angle), np.full(12, y), radius + radius * np.cos(angle)]
    return loft(rim + np.array([[[0, -width / 2, 0]], [[0, width / 2, 0]]]), smooth=False)
