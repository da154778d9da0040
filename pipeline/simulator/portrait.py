"""One vehicle alone, from any side, on any backdrop, with its keypoints and pose."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.simulator import bodies
from pipeline.simulator.raster import GROUND, Canvas, Renderer
from pipeline.simulator.vehicles import Vehicle
from pipeline.simulator.viewpoint import Light, Viewpoint, project
from topology.arrays import Floats
from workers.boxes import Boxes, Image


@dataclass(frozen=True, slots=True)
class Portrait:
    picture: Image
    box: Boxes
    keypoints: Floats
    visible: NDArray[np.bool_]
    pose: Floats
    """Shares of front, rear, left and right."""
    distance_m: float
    focal_px: float


def portray(
    vehicle: Vehicle, backdrop: Image, bearing_rad: float, elevation_rad: float, distance_m: float, light: Light
) -> Portrait:
    """Seen from `bearing_rad` anticlockwise of straight ahead. The vehicle fills about four fifths of the backdrop."""
    body, (height, width) = vehicle.body, backdrop.shape[:2]
    level_m = distance_m * np.cos(elevation_rad)
    eye = (
        level_m * np.cos(bearing_rad),
        level_m * np.sin(bearing_rad),
        body.height / 2 + distance_m * np.sin(elevation_rad),
    )
    target = (0.0, 0.0, body.height / 2)
    unzoomed, _ = project(Viewpoint(eye, target, 90).projection(width, height), vehicle.points)
    reach = np.abs(unzoomed / (width / 2, height / 2) - 1).max()
    viewpoint = Viewpoint(eye, target, 2 * np.degrees(np.arctan(reach / 0.82)))

    canvas = Canvas.over(backdrop.repeat(2, axis=0).repeat(2, axis=1), GROUND)
    renderer = Renderer(canvas, viewpoint, light)
    renderer.draw(vehicle.mesh, vehicle.texture, 0)
    renderer.cast_shadow(vehicle.mesh)
    outline, _ = project(renderer.projection, vehicle.points)
    keypoints, depths_m = project(renderer.projection, bodies.keypoints(body))
    visible = canvas.shows(keypoints, depths_m) & (body.kind != "motorcycle")
    picture = cv2.resize(canvas.colour, (width, height), interpolation=cv2.INTER_AREA).astype(np.uint8)
    box = np.r_[outline.min(0), outline.max(0)] / 2
    return Portrait(picture, box, keypoints / 2, visible, pose_from(bearing_rad), distance_m, viewpoint.focal_px(width))


def pose_from(bearing_rad: float) -> Floats:
    """Front and rear reach 60 degrees to each side (Huang et al., Table 2), with a soft edge."""
    ahead, left = np.cos(bearing_rad), np.sin(bearing_rad) / np.sqrt(3)
    odds = np.exp(12 * np.array([ahead, -ahead, left, -left]))
    return odds / odds.sum()
