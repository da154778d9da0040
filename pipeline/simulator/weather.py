"""Night, rain and fog, laid over a picture that was rendered in clear daylight. No training uses them."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats
from workers.boxes import Image

HEAD_LAMP, TAIL_LAMP = (235, 250, 255), (40, 40, 255)
LAMP_RADIUS_M = 0.11
AIR = (200, 198, 195)
STREAK_PX = 14


class Lamp(NamedTuple):
    """In pixels."""

    x: float
    y: float
    radius: float
    colour: tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Weather:
    light: tuple[float, float, float] = (1, 1, 1)
    """The share of daylight's blue, green and red that is left."""
    visibility_m: float = np.inf
    """Where contrast has fallen to 5%, as weather stations define it."""
    streaks: float = 0.0
    """Of rain, for each pixel."""
    blur_px: float = 0.0
    grain: float = 0.0
    """The standard deviation of the sensor's noise."""
    lamps_lit: bool = False

    def over(self, picture: Image, nearness: NDArray[np.float32], lamps: list[Lamp], rng: np.random.Generator) -> Image:
        """`nearness` is one over the depth of each pixel."""
        seen = cv2.transform(picture, np.diag(self.light))
        if self.lamps_lit and lamps:
            seen = cv2.add(seen, _glow(lamps, picture))
        if np.isfinite(self.visibility_m):
            clear = np.exp(np.float32(np.log(0.05) / self.visibility_m) / np.maximum(nearness, 1e-4))
            air = np.tile(np.multiply(AIR, self.light).astype(np.uint8), (*nearness.shape, 1))
            seen = cv2.blendLinear(seen, air, clear, 1 - clear)
        if self.streaks:
            seen = cv2.add(seen, _rain(rng.poisson(self.streaks * nearness.size), picture, rng))
        if self.blur_px:
            seen = cv2.GaussianBlur(seen, (0, 0), self.blur_px)
        if self.grain:
            grain = rng.standard_normal((*nearness.shape, 1), np.float32) * self.grain
            seen = (seen + grain).clip(0, 255).astype(np.uint8)
        return seen.view(np.uint8)


WEATHERS = {
    "clear": Weather(),
    "night": Weather(light=(0.2, 0.3, 0.38), blur_px=0.6, grain=4, lamps_lit=True),
    "rain": Weather(light=(0.72, 0.68, 0.64), visibility_m=400, streaks=0.002, blur_px=0.8, lamps_lit=True),
    "fog": Weather(light=(0.9, 0.9, 0.9), visibility_m=120, blur_px=0.5, lamps_lit=True),
}


def lamps_at(keypoints: Floats, visible: NDArray[np.bool_], pixels_per_m: float) -> list[Lamp]:
    """Of one vehicle, from the pixels of its 20 keypoints."""
    colours = {6: HEAD_LAMP, 7: HEAD_LAMP, 16: TAIL_LAMP, 17: TAIL_LAMP}
    return [
        Lamp(keypoints[row, 0], keypoints[row, 1], LAMP_RADIUS_M * pixels_per_m, colour)
        for row, colour in colours.items()
        if visible[row]
    ]


def _glow(lamps: list[Lamp], like: Image) -> Image:
    """Each lamp with the halo that a lens gives it."""
    glow = np.zeros_like(like)
    for spread, strength in ((3.5, 0.08), (2.6, 0.18), (1.8, 0.4), (1.0, 1.0)):
        for lamp in lamps:
            centre, radius = (round(16 * lamp.x), round(16 * lamp.y)), round(16 * spread * lamp.radius)
            cv2.circle(glow, centre, radius, np.multiply(lamp.colour, strength).tolist(), cv2.FILLED, shift=4)
    return cv2.blur(glow, (3, 3)).view(np.uint8)


def _rain(count: int, like: Image, rng: np.random.Generator) -> Image:
    tops = rng.uniform((0, -STREAK_PX), like.shape[1::-1], (count, 2))
    falls = STREAK_PX * rng.uniform(0.5, 1.5, (count, 1)) * (0.2, 1)
    streaks = list(np.stack([tops, tops + falls], 1).astype(np.int32))
    return cv2.polylines(np.zeros_like(like), streaks, isClosed=False, color=(45, 45, 45)).view(np.uint8)
