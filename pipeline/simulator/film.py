"""Frames of a town from one viewpoint, with the exact box of every vehicle in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from pipeline.simulator import bodies
from pipeline.simulator.mesh import unit
from pipeline.simulator.raster import SCENERY, Canvas, Renderer
from pipeline.simulator.scenery import Scenery, signal_lamp
from pipeline.simulator.streets import HEADINGS, Lane, Streets
from pipeline.simulator.traffic import Trip, drive, park
from pipeline.simulator.viewpoint import Light, Viewpoint, placement, project
from pipeline.simulator.weather import Lamp, lamps_at
from topology.arrays import Floats
from workers.boxes import Image

SKY, GREEN, RED = (232, 214, 192), (130, 255, 60), (50, 50, 255)
Region = tuple[slice, slice]


@dataclass(frozen=True, slots=True)
class Town:
    streets: Streets
    scenery: Scenery
    trips: list[Trip]

    @classmethod
    def build(
        cls, streets: Streets, seed: int, duration_s: float, per_lane_hour: float, parked_share: float = 0.15
    ) -> Self:
        scenery_rng, traffic_rng, parking_rng = np.random.default_rng(seed).spawn(3)
        trips = drive(streets, traffic_rng, duration_s, per_lane_hour) + park(streets, parking_rng, parked_share)
        return cls(streets, Scenery(streets, scenery_rng), trips)


@dataclass(frozen=True, slots=True)
class Appearance:
    """One vehicle in one frame."""

    trip: int
    box: tuple[float, float, float, float]
    """Its whole outline's box, hidden parts too, cut to the frame."""
    visible_share: float
    """The share of that outline which nothing hides."""


class Film:
    def __init__(
        self, town: Town, viewpoint: Viewpoint, light: Light, size: tuple[int, int], oversampling: int = 2
    ) -> None:
        self._town, self.size, self._oversampling = town, size, oversampling
        sky = np.tile(np.array(SKY, np.uint8), (size[1] * oversampling, size[0] * oversampling, 1))
        self._empty = Canvas.over(sky, SCENERY)
        town.scenery.draw(Renderer(self._empty, viewpoint, light))
        self._backdrop = cv2.resize(self._empty.colour, size, interpolation=cv2.INTER_AREA).view(np.uint8)
        self._renderer = Renderer(Canvas.over(sky, SCENERY), viewpoint, light)
        self._projection, self._focal_px = viewpoint.projection(*size), viewpoint.focal_px(size[0])
        self.nearness = np.ascontiguousarray(self._empty.nearness[::oversampling, ::oversampling])
        """Of the empty street."""
        self._lamps = [lamp for lane in town.streets.approaches() for lamp in self._lamps_in_view(lane, viewpoint)]
        self._in_view_s = np.array([self._when_in_view(trip) for trip in town.trips]).reshape(-1, 2)

    def frame(self, time_s: float) -> tuple[Image, list[Appearance]]:
        """Only the regions that vehicles and their shadows touch are drawn again."""
        renderer, shown = self._renderer, []
        for number in np.flatnonzero((self._in_view_s[:, 0] <= time_s) & (time_s <= self._in_view_s[:, 1])).tolist():
            trip = self._town.trips[number]
            place = placement(*trip.place_at(time_s))
            points = trip.vehicle.points @ place[:3, :3].T + place[:3, 3]
            pixels, depths = project(self._projection, np.concatenate([points, points @ renderer.flatten[:3, :3].T]))
            outline, region = pixels[: len(points)], self._region(pixels)
            if depths.min() > 1 and self._backdrop[region].size:
                renderer.canvas.restore(self._empty, self._finer(region))
                shown.append((number, trip.vehicle, place, outline, region))
        for number, vehicle, place, _, _ in shown:
            renderer.draw(vehicle.mesh, vehicle.texture, number, place)
        for _, vehicle, place, _, _ in shown:
            renderer.cast_shadow(vehicle.mesh, place)
        picture, appearances = self._backdrop.copy(), []
        for number, _, _, outline, region in shown:
            fine = renderer.canvas.colour[self._finer(region)]
            picture[region] = cv2.resize(fine, picture[region].shape[1::-1], interpolation=cv2.INTER_AREA)
            if covered := np.count_nonzero(renderer.canvas.owner[self._finer(region)] == number):
                appearances.append(self._appearance(number, outline, covered / self._oversampling**2))
        for lane, green, centre, radius in self._lamps:
            if self._town.streets.is_green(lane, time_s) == green:
                cv2.circle(picture, centre, radius, GREEN if green else RED, cv2.FILLED, cv2.LINE_AA)
        return picture, appearances

    def vehicle_lamps(self, time_s: float, appearances: list[Appearance]) -> list[Lamp]:
        """Those that show in the frame that was drawn last. Parked vehicles have theirs off."""
        lamps = []
        for trip in (self._town.trips[each.trip] for each in appearances):
            matrix = self._projection @ placement(*trip.place_at(time_s))
            pixels, depths_m = project(matrix, bodies.keypoints(trip.vehicle.body))
            visible = self._renderer.canvas.shows(pixels * self._oversampling, depths_m)
            lamps += [] if trip.parked else lamps_at(pixels, visible, self._focal_px / depths_m.mean())
        return lamps

    def truth(self, time_s: float, appearances: list[Appearance]) -> list[list[float]]:
        """Rows of time, box as fractions of the frame, trip and visible share, for the vehicles that aren't parked."""
        return [
            [time_s, *np.divide(each.box, (*self.size, *self.size)), each.trip, each.visible_share]
            for each in appearances
            if not self._town.trips[each.trip].parked
        ]

    def _lamps_in_view(self, lane: Lane, viewpoint: Viewpoint) -> Iterator[tuple[Lane, bool, tuple[int, int], int]]:
        for green in (True, False):
            lamp = signal_lamp(self._town.streets, lane, green=green)
            (pixel, above), (depth_m, _) = project(self._projection, lamp + np.array([(0, 0, 0), (0, 0, 0.14)]))
            faces_us = np.dot(unit(lamp - viewpoint.eye)[:2], HEADINGS[lane.heading]) > 0.4
            if faces_us and depth_m > 1 and (pixel >= 0).all() and (pixel < self.size).all():
                column, row = (pixel * self._oversampling).astype(int)
                if self._empty.nearness[row, column] * (depth_m - 1) < 1:
                    yield lane, green, (round(pixel[0]), round(pixel[1])), round(pixel[1] - above[1])

    def _appearance(self, trip: int, outline: Floats, pixels: float) -> Appearance:
        hull = cv2.convexHull(outline.astype(np.float32))
        frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * np.array(self.size, np.float32)
        area, inside = cv2.intersectConvexConvex(hull, frame)
        columns, rows = (inside if area > 0 else hull).reshape(-1, 2).T.tolist()
        return Appearance(
            trip, (min(columns), min(rows), max(columns), max(rows)), min(1.0, pixels / max(cv2.contourArea(hull), 1))
        )

    def _when_in_view(self, trip: Trip) -> tuple[float, float]:
        """While a ball round the vehicle and its shadow is inside the four planes through the frame's edges."""
        across, down, depth = self._projection
        planes = np.array([across, down, self.size[0] * depth - across, self.size[1] * depth - down])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        radius_m = trip.vehicle.body.length / 2 + 2 * trip.vehicle.body.height
        near = (trip.places[:, :2] @ planes[:, :2].T + planes[:, 3] > -radius_m).all(1)
        return (trip.times_s[near][0], trip.times_s[near][-1]) if near.any() else (np.inf, -np.inf)

    def _region(self, pixels: Floats) -> Region:
        left, top, width, height = cv2.boundingRect(pixels.astype(np.float32))
        return slice(max(top - 1, 0), max(top + height + 1, 0)), slice(max(left - 1, 0), max(left + width + 1, 0))

    def _finer(self, region: Region) -> Region:
        rows, columns = (slice(part.start * self._oversampling, part.stop * self._oversampling) for part in region)
        return rows, columns
