"""What light, lenses, sensors and codecs do to a picture."""

import cv2
import numpy as np

from workers.boxes import Image
from workers.engines.resizing import resized

FADED_SHARE = 0.25
"""Of the pictures that either network learns from."""


def relight(picture: Image, rng: np.random.Generator, strength: float) -> Image:
    """Another exposure, contrast, saturation and white balance."""
    saturation = np.exp(rng.normal(-0.1, 0.3) * strength)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    contrast, exposure = np.exp(rng.normal((-0.08, 0), (0.2, 0.25)) * strength)
    gains = exposure * np.exp(rng.normal(0, 0.045 * strength, 3))
    matrix = gains[:, None] * np.c_[contrast * mix, np.full(3, 110 * (1 - contrast))]
    return cv2.transform(picture, matrix).view(np.uint8)


def fade(picture: Image, rng: np.random.Generator) -> Image:
    """With much of its contrast lost, towards black or towards a pale grey."""
    contrast = rng.uniform(0.25, 0.8)
    return cv2.convertScaleAbs(picture, alpha=contrast, beta=(1 - contrast) * rng.uniform(0, 14) ** 2).view(np.uint8)


def degrade(picture: Image, rng: np.random.Generator, resolution: float) -> Image:
    """As if it had been filmed and compressed at that share of its size."""
    height, width = picture.shape[:2]
    small = resized(picture, max(8, round(width * resolution)), max(8, round(height * resolution)))
    if rng.random() < 0.3:
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 1.0), sigmaY=rng.uniform(0.3, 1.0)).view(np.uint8)
    if rng.random() < 0.3:
        grain = rng.standard_normal((*small.shape[:2], 1), np.float32) * rng.uniform(1, 7)
        small = (small + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.6:
        _, compressed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))])
        small = np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR), np.uint8)
    return resized(small, width, height)
