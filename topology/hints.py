"""What the user knows of a site. It speeds learning, and never rules a route out."""

import math

from msgspec import Struct

METRES_PER_DEGREE = 111_200.0


class KnownRoute(Struct, frozen=True, tag=True):
    """Traffic goes from one camera to another, in about this long."""

    source: str
    target: str
    least_s: float
    most_s: float


class Place(Struct, frozen=True, tag=True):
    camera: str
    latitude: float
    longitude: float
    bearing: float | None = None
    """Where it looks, in degrees from north."""

    def way_to(self, other: "Place") -> complex:
        """In metres, as east + north * 1j."""
        east = ((other.longitude - self.longitude + 180) % 360 - 180) * math.cos(math.radians(self.latitude))
        return METRES_PER_DEGREE * complex(east, other.latitude - self.latitude)


Hint = KnownRoute | Place
