"""Describes the picture that is searched for."""

from pathlib import Path

from topology.sighting import Sighting
from workers.boxes import Image
from workers.devices import Decoder, Device
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.engines.weights import SHIPPED_WEIGHTS, Weights
from workers.rig import Setup, start


def picture_engine(weights: Path | None) -> Engine:
    return start(Setup(1, Weights(weights or SHIPPED_WEIGHTS), Device.CPU, Decoder.OPENCV)).engine


def described(engine: Engine, picture: Image) -> Sighting:
    """The picture of one vehicle, as a sighting of no camera."""
    description = engine.describe(engine.crop(engine.load(picture), WHOLE_FRAME))
    front, rear, left, right = description.poses[0].tolist()
    embedding, pose = description.embeddings[0].astype("<f2").tobytes(), (front, rear, left, right)
    return Sighting(
        v=1, id="picture", camera="picture", start=0, end=0, pose=pose, model=engine.weights.model, embedding=embedding
    )
