"""A small depth-buffered renderer: textured, sunlit triangles and their shadows on the ground."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from pipeline.simulator.mesh import Mesh
from pipeline.simulator.viewpoint import Light, Viewpoint
from topology.arrays import Floats
from workers.boxes import Image

# Who owns a pixel. Vehicles are numbered from 0.
GROUND, SHADOW, SCENERY = -1, -2, -3
NEAREST_M = 0.3
DEPTH_TOLERANCE_M = 0.35
IN_PLACE = np.eye(4)

_compiled = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True, slots=True)
class Canvas:
    colour: Image
    nearness: NDArray[np.float32]
    """One over the depth of what each pixel shows."""
    owner: NDArray[np.int16]

    @classmethod
    def over(cls, backdrop: Image, owner: int) -> Self:
        return cls(
            backdrop.copy(), np.zeros(backdrop.shape[:2], np.float32), np.full(backdrop.shape[:2], owner, np.int16)
        )

    def shows(self, pixels: Floats, depths_m: Floats) -> NDArray[np.bool_]:
        """Whether nothing is drawn well in front of each point."""
        columns, rows = pixels.clip(0, np.subtract(self.owner.shape[::-1], 1)).astype(int).T
        return np.asarray(self.nearness[rows, columns] * (depths_m - DEPTH_TOLERANCE_M) <= 1)

    def restore(self, clean: Self, region: tuple[slice, slice]) -> None:
        self.colour[region] = clean.colour[region]
        self.nearness[region] = clean.nearness[region]
        self.owner[region] = clean.owner[region]


class Renderer:
    """Draws on one canvas from one viewpoint. Draw every solid before the shadows."""

    def __init__(self, canvas: Canvas, viewpoint: Viewpoint, light: Light) -> None:
        height, width = canvas.owner.shape
        self.canvas = canvas
        self.projection = viewpoint.projection(width, height)
        self._eye = np.array(viewpoint.eye)
        self._light = light
        self._to_sun = np.array(light.to_sun)
        self.flatten = np.eye(4)
        self.flatten[:3, 2] -= self._to_sun / self._to_sun[2]

    def draw(self, mesh: Mesh, texture: Image, owner: int, place: Floats = IN_PLACE) -> None:
        """The texture's channels are blue, green, red and gloss."""
        eye, to_sun = (self._eye - place[:3, 3]) @ place[:3, :3], self._to_sun @ place[:3, :3]
        shades = _shade(mesh.corners, mesh.normals, eye, to_sun, self._light.sun, self._light.sky)
        canvas, matrix = self.canvas, self.projection @ place
        _fill(canvas.colour, canvas.nearness, canvas.owner, mesh.corners, matrix, mesh.texels, shades, texture, owner)

    def cast_shadow(self, mesh: Mesh, place: Floats = IN_PLACE) -> None:
        light = self._light
        dimming = 0.9 * light.sky / (light.sky + light.sun * light.to_sun[2])
        _darken(self.canvas.colour, self.canvas.owner, mesh.corners, self.projection @ self.flatten @ place, dimming)


@_compiled
def _shade(corners: Floats, normals: Floats, eye: Floats, to_sun: Floats, sun: float, sky: float) -> Floats:
    """For each corner, the light that falls on it and the sheen that a glossy surface would add."""
    shades = np.empty((len(corners), 3, 2))
    for triangle in range(len(corners)):
        for corner in range(3):
            at, normal = corners[triangle, corner], normals[triangle, corner]
            x, y, z = eye[0] - at[0], eye[1] - at[1], eye[2] - at[2]
            distance = (x * x + y * y + z * z) ** 0.5
            head_on = (x * normal[0] + y * normal[1] + z * normal[2]) / distance
            sunlit = to_sun[0] * normal[0] + to_sun[1] * normal[1] + to_sun[2] * normal[2]
            mirrored_up = 2 * head_on * normal[2] - z / distance
            mirrored_sun = 2 * head_on * sunlit - (x * to_sun[0] + y * to_sun[1] + z * to_sun[2]) / distance
            reflection = (0.2 + 0.8 * (1 - abs(head_on)) ** 3) * min(1.0, max(0.15, 0.5 + 2 * mirrored_up))
            shades[triangle, corner, 0] = sky * (0.82 + 0.18 * normal[2]) + sun * max(sunlit, 0.0)
            shades[triangle, corner, 1] = 230 * sky * reflection + 220 * sun * max(mirrored_sun, 0.0) ** 12
    return shades


@_compiled
def _edges(
    triangle: Floats, matrix: Floats, width: int, height: int, seen: Floats, edges: Floats
) -> tuple[int, int, int, int]:
    """Fill `edges` so that edges @ (column, row, 1) gives each corner's weight over the depth.

    Returns the pixels to visit: none if the triangle faces away. Homogeneous coordinates spare us
    clipping what is partly behind the eye (Olano and Greer, 1997).
    """
    left, top, right, bottom, behind = 1e9, 1e9, -1e9, -1e9, 0
    for corner in range(3):
        x, y, z = triangle[corner, 0], triangle[corner, 1], triangle[corner, 2]
        for axis in range(3):
            seen[corner, axis] = matrix[axis, 0] * x + matrix[axis, 1] * y + matrix[axis, 2] * z + matrix[axis, 3]
        if seen[corner, 2] < NEAREST_M:
            behind += 1
            left, top, right, bottom = -1e9, -1e9, 1e9, 1e9
        else:
            column, row = seen[corner, 0] / seen[corner, 2], seen[corner, 1] / seen[corner, 2]
            left, top, right, bottom = min(left, column), min(top, row), max(right, column), max(bottom, row)
    for corner in range(3):
        for axis in range(3):
            a, b, u, v = (corner + 1) % 3, (corner + 2) % 3, (axis + 1) % 3, (axis + 2) % 3
            edges[corner, axis] = seen[a, u] * seen[b, v] - seen[a, v] * seen[b, u]
    determinant = edges[0, 0] * seen[0, 0] + edges[0, 1] * seen[0, 1] + edges[0, 2] * seen[0, 2]
    if behind == 3 or determinant > -1e-6:
        return 0, 0, 0, 0
    edges /= determinant
    return int(max(left, 0)), int(max(top, 0)), int(min(right + 1, width)), int(min(bottom + 1, height))


@_compiled
def _span(edges: Floats, row: int, left: int, right: int) -> tuple[int, int]:
    """The columns of one row whose centres are inside all three edges."""
    first, last = float(left), float(right)
    for corner in range(3):
        slope, level = edges[corner, 0], edges[corner, 1] * (row + 0.5) + edges[corner, 2]
        if slope > 1e-15:
            first = max(first, -level / slope - 0.501)
        elif slope < -1e-15:
            last = min(last, -level / slope + 0.501)
        elif level < 0:
            return 0, 0
    return (int(np.ceil(first)), int(last)) if first < last else (0, 0)


@_compiled
def _fill(
    colour: Image,
    nearness: NDArray[np.float32],
    owners: NDArray[np.int16],
    corners: Floats,
    matrix: Floats,
    texels: Floats,
    shades: Floats,
    texture: Image,
    owner: int,
) -> None:
    seen, edges = np.empty((3, 3)), np.empty((3, 3))
    for index in range(len(corners)):
        left, top, right, bottom = _edges(corners[index], matrix, owners.shape[1], owners.shape[0], seen, edges)
        texel, shade = texels[index], shades[index]
        for row in range(top, bottom):
            first, last = _span(edges, row, left, right)
            for column in range(first, last):
                a = edges[0, 0] * (column + 0.5) + edges[0, 1] * (row + 0.5) + edges[0, 2]
                b = edges[1, 0] * (column + 0.5) + edges[1, 1] * (row + 0.5) + edges[1, 2]
                c = edges[2, 0] * (column + 0.5) + edges[2, 1] * (row + 0.5) + edges[2, 2]
                if a + b + c <= nearness[row, column]:
                    continue
                nearness[row, column], owners[row, column] = a + b + c, owner
                depth = 1 / (a + b + c)
                a, b, c = a * depth, b * depth, c * depth
                u = min(max(a * texel[0, 0] + b * texel[1, 0] + c * texel[2, 0], 0.0), texture.shape[1] - 1.001)
                v = min(max(a * texel[0, 1] + b * texel[1, 1] + c * texel[2, 1], 0.0), texture.shape[0] - 1.001)
                x, y = int(u), int(v)
                light = a * shade[0, 0] + b * shade[1, 0] + c * shade[2, 0]
                sheen = (a * shade[0, 1] + b * shade[1, 1] + c * shade[2, 1]) * texture[y, x, 3] / 255
                for channel in range(3):
                    upper = texture[y, x, channel] * (1 - u + x) + texture[y, x + 1, channel] * (u - x)
                    lower = texture[y + 1, x, channel] * (1 - u + x) + texture[y + 1, x + 1, channel] * (u - x)
                    paint = upper + (lower - upper) * (v - y)
                    colour[row, column, channel] = min(max(paint * light + sheen * (1 - 0.1 * channel), 0.0), 255.0)


@_compiled
def _darken(colour: Image, owners: NDArray[np.int16], corners: Floats, matrix: Floats, dimming: float) -> None:
    seen, edges = np.empty((3, 3)), np.empty((3, 3))
    for triangle in corners:
        left, top, right, bottom = _edges(triangle, matrix, owners.shape[1], owners.shape[0], seen, edges)
        for row in range(top, bottom):
            first, last = _span(edges, row, left, right)
            for column in range(first, last):
                if owners[row, column] == GROUND:
                    owners[row, column] = SHADOW
                    for channel in range(3):
                        colour[row, column, channel] *= dimming * (1.05 - 0.05 * channel)
