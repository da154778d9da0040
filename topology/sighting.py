"""The two kinds of record in the log. docs/formats.md describes them for other programs."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from topology.arrays import Embeddings

POSES = ("front", "rear", "left", "right")
HEADINGS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")
"""Directions in the picture, clockwise."""
MAX_EMBEDDING_LENGTH = 16_384
LATEST_S = 1e11
"""In the year 5138. It catches times that were given in milliseconds."""
MAX_SPAN_S = 31 * 86_400
_FINITE_HIGH_BYTES = bytes(byte for byte in range(256) if byte & 0x7C != 0x7C)
"""A float16 is finite unless every bit of its exponent is set."""

Name = Annotated[str, Meta(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
"""PostgreSQL can index no longer text, and stores no NUL."""
_Text = Annotated[str, Meta(min_length=1, max_length=500)]
"""A sighting looks for NUL itself, which is several times quicker."""
UnixSeconds = Annotated[float, Meta(ge=0, le=LATEST_S)]
Fraction = Annotated[float, Meta(ge=-1, le=2)]
"""Of the frame's width or height. A track may stray a little outside it."""
Pair = tuple[Fraction, Fraction]
Share = Annotated[float, Meta(ge=0, le=100)]


class Sighting(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True, rename={"vehicle_class": "class"}):
    """One vehicle's whole pass through one camera."""

    v: Literal[1]
    id: _Text
    camera: _Text
    start: UnixSeconds
    end: UnixSeconds
    path: Annotated[list[Pair], Meta(min_length=2)] | None = None
    """Where the vehicle met the ground."""
    path_s: list[Annotated[float, Meta(ge=0, le=MAX_SPAN_S)]] | None = None
    """When it was at each point of the path, after `start`."""
    box_sizes: list[Pair] | None = None
    vehicle_class: _Text | None = None
    pose: tuple[Share, Share, Share, Share] | None = None
    model: _Text | None = None
    embedding: Annotated[bytes, Meta(max_length=2 * MAX_EMBEDDING_LENGTH)] | None = None
    thumbnail: bytes | None = None
    samples: list[bytes] | None = None
    """JPEGs of the crops that were described, where a live site keeps them for adapting."""
    cut_short: bool = False
    """The footage ended with the vehicle in view, so `end` is not when it left."""

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"`end` ({self.end}) is before `start` ({self.start})")
        if self.end > self.start + MAX_SPAN_S:
            raise ValueError(f"`end` ({self.end}) is more than 31 days after `start` ({self.start})")
        if "\0" in f"{self.id}{self.camera}{self.vehicle_class}":
            raise ValueError("`id`, `camera` and `class` can't hold the character NUL")
        points = len(self.path) if self.path else 0
        if (self.path_s and len(self.path_s) != points) or (self.box_sizes and len(self.box_sizes) != points):
            raise ValueError("`path_s` and `box_sizes` need one entry for each point of `path`")
        if self.embedding and not self.model:
            raise ValueError("an `embedding` needs a `model` that names its space")
        if self.embedding and (len(self.embedding) % 2 or self.embedding[1::2].translate(None, _FINITE_HIGH_BYTES)):
            raise ValueError("`embedding` must be base64 of finite, little-endian float16 values")

    def looks(self) -> Embeddings:
        return np.frombuffer(self.embedding or b"", "<f2").astype(np.float32)

    def moved(self, camera: str, shift_s: float) -> "Sighting":
        """The sighting that the same footage would have given under another name or clock."""
        start, rank = round(self.start + shift_s, 3), int(self.id.rpartition("-")[2])
        end = round(self.end + shift_s, 3)
        return msgspec.structs.replace(self, id=sighting_id(camera, start, rank), camera=camera, start=start, end=end)


class Heartbeat(Struct, frozen=True):
    """The camera was watched for this span, so a lack of sightings in it means an empty road."""

    camera: Name
    watched_from: UnixSeconds
    watched_until: UnixSeconds
    frames_skipped: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    """Frames that tracking needed and didn't get."""

    def __post_init__(self) -> None:
        if not 0 <= self.watched_until - self.watched_from <= MAX_SPAN_S:
            raise ValueError("`watched_until` must be after `watched_from`, by at most 31 days")


Record = Sighting | Heartbeat


def event_time(record: Record) -> float:
    return record.watched_until if isinstance(record, Heartbeat) else record.end


def sighting_id(camera: str, start: float, rank: int) -> str:
    """`rank` tells apart the tracks that begin in one frame."""
    return f"{camera}-{round(start * 1000)}-{rank}"
