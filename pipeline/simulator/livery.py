"""Paints a vehicle's side, top, front and rear on one texture, and wraps that round its solids."""

from dataclasses import dataclass, replace
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pipeline.simulator.bodies import Body
from pipeline.simulator.mesh import Mesh, facing
from topology.arrays import Floats
from workers.boxes import Image

Paint = tuple[float, float, float, float]
"""Blue, green, red and gloss."""

GLASS, TRIM, TYRE = (34, 28, 24, 255), (30, 30, 30, 30), (22, 22, 22, 0)
HEADLIGHT, REAR_LAMP, PLATE, CHROME = (235, 232, 225, 200), (25, 20, 175, 120), (220, 225, 225, 0), (175, 175, 175, 200)
TYRE_TEXEL = (1, 242)
_WORDS = ("CARGO", "FRESH", "METRO", "POST", "BUILD", "SWIFT", "CITY", "BAKERY", "PLUMB", "MOVE", "24/7", "PARCEL")


class Face(IntEnum):
    SIDE = 0
    TOP = 1
    FRONT = 2
    REAR = 3
    LEFT = 4
    """A copy of SIDE, but for its lettering, which would read backwards."""


# The two axes of the vehicle that each face shows, and its left, top, width and height in the texture.
_AXES = np.array([(0, 2), (0, 1), (1, 2), (1, 2), (0, 2)])
_AREAS = np.array([(0, 0, 256, 80), (0, 80, 256, 80), (0, 160, 128, 80), (128, 160, 128, 80), (0, 246, 256, 80)])


@dataclass(frozen=True, slots=True)
class Livery:
    paint: Paint
    accent: Paint
    model_seed: int
    """Lamps, grille and trim, which all vehicles of one model share."""
    marks_seed: int
    """Stripes, roof, wheels and lettering, which are this vehicle's own."""


def wrap(mesh: Mesh, body: Body) -> Mesh:
    """Give each triangle the part of the texture that it shows when seen along its nearest axis."""
    normal = facing(mesh.corners)
    axis = (np.abs(normal) * [0.7, 1, 1]).argmax(1)
    ends, sides = np.where(normal[:, 0] > 0, Face.FRONT, Face.REAR), np.where(normal[:, 1] > 0, Face.LEFT, Face.SIDE)
    faces = np.choose(axis, [ends, sides, Face.TOP])
    texels = np.empty_like(mesh.texels)
    for face in Face:
        texels[faces == face] = _texels(body, face, mesh.corners[faces == face][..., _AXES[face]])
    return replace(mesh, texels=texels)


def _texels(body: Body, face: Face, points: Floats) -> Floats:
    low = np.array([-body.length / 2, -body.width / 2, 0])[_AXES[face]]
    span = np.array([body.length, body.width, body.height])[_AXES[face]]
    shares = ((points - low) / span).clip(0, 1)
    shares[..., 1] = 1 - shares[..., 1]
    return _AREAS[face, :2] + 1 + shares * (_AREAS[face, 2:] - 3)


class _Painter:
    """Draws in metres, on the two axes that a face shows."""

    def __init__(self, body: Body, paint: Paint) -> None:
        self._body = body
        self.texture = np.empty((326, 256, 4), np.uint8)
        self.texture[:240], self.texture[240:] = paint, TYRE

    def polygon(self, face: Face, points: ArrayLike, paint: Paint) -> None:
        corners = (_texels(self._body, face, np.asarray(points, float)) * 16).astype(np.int32)
        cv2.fillPoly(self.texture, [corners], paint, shift=4)

    def patch(self, face: Face, across: tuple[float, float], up: tuple[float, float], paint: Paint) -> None:
        self.polygon(face, [(across[0], up[0]), (across[1], up[0]), (across[1], up[1]), (across[0], up[1])], paint)

    def pair(self, face: Face, across: tuple[float, float], up: tuple[float, float], paint: Paint) -> None:
        self.patch(face, across, up, paint)
        self.patch(face, (-across[0], -across[1]), up, paint)

    def band(self, up: tuple[float, float], paint: Paint) -> None:
        for face in (Face.SIDE, Face.FRONT, Face.REAR):
            self.patch(face, (-20, 20), up, paint)

    def disc(self, face: Face, centre: tuple[float, float], radius: float, paint: Paint) -> None:
        angle = np.linspace(0, 2 * np.pi, 16)
        self.polygon(face, np.c_[np.cos(angle), np.sin(angle)] * radius + centre, paint)

    def finish_sides(self, word: str, paint: Paint) -> None:
        letters = np.zeros((22, 110), np.uint8)
        cv2.putText(letters, word, (2, 19), cv2.FONT_HERSHEY_DUPLEX, 0.75, 255, 2)
        self.texture[246:] = self.texture[:80]
        self.texture[8:30, 16:126][letters > 127] = paint
        self.texture[254:276, 16:126][letters[:, ::-1] > 127] = paint


def paint_texture(body: Body, livery: Livery) -> Image:
    painter = _Painter(body, livery.paint)
    model, marks = np.random.default_rng(livery.model_seed), np.random.default_rng(livery.marks_seed)
    if body.kind == "motorcycle":
        _rider(painter, livery, marks)
    else:
        _marks(painter, body, livery, marks)
        _windows(painter, body, model)
        _ends(painter, body, model)
    hub = CHROME if marks.random() < 0.7 else (60, 60, 60, 80)
    for axle in body.axles:
        painter.disc(Face.SIDE, (axle, body.wheel_radius), body.wheel_radius * 1.15, TYRE)
        painter.disc(Face.SIDE, (axle, body.wheel_radius), body.wheel_radius * 0.6, hub)
    lettered = body.kind in ("van", "lorry") and marks.random() < 0.8
    painter.finish_sides(_WORDS[marks.integers(len(_WORDS))] if lettered else "", livery.accent)
    return painter.texture


def _rider(painter: _Painter, livery: Livery, marks: np.random.Generator) -> None:
    helmet = (livery.paint, TRIM, PLATE)[marks.integers(3)]
    jacket = (*livery.accent[:3], 0)
    painter.band((0, 0.55), TRIM)
    painter.band((0.88, 1.48), jacket)
    painter.band((1.48, 1.8), helmet)
    painter.patch(Face.TOP, (-0.4, 0.2), (-1, 1), jacket)
    painter.disc(Face.TOP, (-0.03, 0), 0.16, helmet)
    painter.patch(Face.FRONT, (-0.1, 0.1), (1.56, 1.68), GLASS)
    painter.disc(Face.FRONT, (0, 0.74), 0.09, HEADLIGHT)
    painter.patch(Face.REAR, (-0.1, 0.1), (0.66, 0.76), REAR_LAMP)


def _marks(painter: _Painter, body: Body, livery: Livery, marks: np.random.Generator) -> None:
    rear_base, roof_rear, roof_front, _ = body.cabin
    front, half, commercial = body.length / 2, body.width / 2, body.roof > 2
    if body.cargo_height and marks.random() < 0.7:
        cargo = (215, 218, 218, 30)
        painter.patch(Face.SIDE, (-front, rear_base), (0.95, 9), cargo)
        painter.patch(Face.TOP, (-front, rear_base), (-9, 9), cargo)
        painter.patch(Face.REAR, (-9, 9), (0.95, 9), cargo)
        painter.patch(Face.FRONT, (-9, 9), (body.roof, 9), cargo)
    if marks.random() < (0.7 if commercial else 0.1):
        top = body.belt - marks.uniform(0.05, 0.25)
        painter.band((top - marks.uniform(0.1, 0.45), top), livery.accent)
    roof = marks.random()
    if body.kind == "bus":
        start = marks.uniform(-4, 2)
        painter.patch(Face.TOP, (start, start + marks.uniform(1.2, 2.5)), (-0.75, 0.75), (190, 190, 190, 40))
    elif roof < 0.18:
        painter.patch(Face.TOP, (roof_front - marks.uniform(0.6, 1.0), roof_front - 0.2), (-0.4, 0.4), GLASS)
    elif roof < 0.27:
        painter.patch(Face.TOP, (roof_rear, roof_front), (-9, 9), TRIM if roof < 0.23 else PLATE)
    elif roof < 0.4:
        for side in (1, -1):
            painter.patch(Face.TOP, (roof_rear + 0.1, roof_front - 0.1), (side * half * 0.52, side * half * 0.6), TRIM)
    elif roof < 0.44:
        painter.patch(Face.TOP, (-front, front), (-0.2, 0.2), livery.accent)
    if body.kind == "pickup":
        painter.patch(Face.TOP, (0.12 - front, rear_base - 0.08), (-half * 0.8, half * 0.8), (45, 45, 48, 10))


def _windows(painter: _Painter, body: Body, model: np.random.Generator) -> None:
    rear_base, roof_rear, roof_front, front_base = body.cabin
    sill, lintel = body.belt + 0.05, body.roof - (0.4 if body.kind == "bus" else 0.11)
    half = body.width / 2 * (0.72 if body.roof < 2 else 0.86)
    painter.patch(Face.TOP, (roof_front + 0.03, front_base - 0.03), (-half, half), GLASS)
    painter.patch(Face.FRONT, (-half, half), (sill, lintel), GLASS)
    if not body.cargo_height:
        painter.patch(Face.TOP, (rear_base + 0.03, roof_rear - 0.03), (-half * 0.92, half * 0.92), GLASS)
        painter.patch(
            Face.REAR, (-half * 0.92, half * 0.92), (sill + (0.6 if body.kind == "bus" else 0.04), lintel), GLASS
        )
    if body.kind == "van":
        rear_base = roof_rear = roof_front - 0.8
    inset = model.uniform(0.12, 0.35)
    outline = [
        (rear_base + inset, sill),
        (front_base - 0.18, sill),
        (roof_front - 0.05, lintel),
        (roof_rear + inset / 2, lintel),
    ]
    painter.polygon(Face.SIDE, outline, GLASS)
    for pillar in np.arange(
        roof_front - model.uniform(0.65, 0.85), roof_rear + 0.2, -1.25 if body.kind == "bus" else -0.95
    ):
        painter.patch(Face.SIDE, (pillar - 0.04, pillar + 0.04), (sill, lintel), (62, 62, 62, 60))
        painter.patch(Face.SIDE, (pillar + 0.08, pillar + 0.24), (body.belt - 0.13, body.belt - 0.11), TRIM)
    if body.kind == "bus":
        painter.patch(Face.FRONT, (-half * 0.7, half * 0.7), (lintel + 0.06, lintel + 0.26), (20, 150, 230, 0))


def _ends(painter: _Painter, body: Body, model: np.random.Generator) -> None:
    front, half, lamp = body.length / 2, body.width / 2, body.lamp_height
    painter.band((0, 0.7 * body.wheel_radius + model.uniform(0.04, 0.2)), TRIM)
    inner, tall = half * model.uniform(0.38, 0.55), model.uniform(0.04, 0.08)
    painter.patch(Face.FRONT, (0.06 - inner, inner - 0.06), (lamp - model.uniform(0.06, 0.28), lamp + 0.05), TRIM)
    painter.pair(Face.FRONT, (inner, half * 0.9), (lamp - tall, lamp + tall), HEADLIGHT)
    painter.pair(Face.FRONT, (half * 0.55, half * 0.69), (0.37, 0.43), CHROME)
    painter.patch(Face.SIDE, (front - 0.25, front), (lamp - tall / 2, lamp + tall), HEADLIGHT)
    painter.disc(Face.FRONT, (0, lamp), 0.05, CHROME)
    painter.patch(Face.FRONT, (-0.25, 0.25), (0.39, 0.49), PLATE)
    inner, tall = half * model.uniform(0.3, 0.66), model.uniform(0.05, 0.13)
    painter.pair(Face.REAR, (inner, half), (lamp - tall / 2, lamp + tall * 1.5), REAR_LAMP)
    painter.patch(Face.SIDE, (-front, 0.22 - front), (lamp - tall / 2, lamp + tall * 1.5), REAR_LAMP)
    painter.disc(Face.REAR, (0, lamp + 0.1), 0.04, CHROME)
    painter.patch(Face.REAR, (-0.25, 0.25), (lamp - 0.17, lamp - 0.07), PLATE)
