"""What a live camera tells of itself: its state, and now and then a picture."""

from enum import StrEnum

from msgspec import Struct

from topology.sighting import Fraction, Name, UnixSeconds


class State(StrEnum):
    WATCHING = "watching"
    OVERLOADED = "overloaded"
    DOWN = "down"
    FROZEN = "frozen"
    MOVED = "moved"


class Status(Struct, frozen=True, kw_only=True, omit_defaults=True):
    camera: Name
    state: State
    since: UnixSeconds
    at: UnixSeconds
    detail: Name | None = None
    picture: bytes | None = None
    """A JPEG. Without one, the last still holds."""
    boxes: list[tuple[Fraction, Fraction, Fraction, Fraction]] = []
    """The vehicles in the picture, as fractions of it: left, top, right, bottom."""
