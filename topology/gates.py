"""A gate is a camera and one way into or out of its picture. Gates are found from the way vehicles move."""

import math
from dataclasses import dataclass, field

from topology.sighting import Sighting

SAME_GATE_COSINE = math.cos(math.radians(50))


@dataclass(slots=True)
class Gate:
    camera: str
    is_exit: bool
    right: float
    down: float
    """The sum of the unit headings, in the picture, of the vehicles that used it."""


@dataclass(slots=True)
class Gates:
    """Numbers gates in the order in which they are first used."""

    known: list[Gate] = field(default_factory=list)
    by_camera: dict[str, list[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.known)

    def used_by(self, sighting: Sighting) -> tuple[int, int]:
        """The numbers of its entry and its exit."""
        entering, leaving = _headings(sighting)
        return self._nearest(sighting.camera, False, entering), self._nearest(sighting.camera, True, leaving)

    def _nearest(self, camera: str, is_exit: bool, heading: complex) -> int:
        heading = heading / abs(heading) if heading else 1
        numbers = self.by_camera.setdefault(camera, [])
        best, best_cosine = len(self.known), SAME_GATE_COSINE
        for number in numbers:
            gate = self.known[number]
            cosine = (gate.right * heading.real + gate.down * heading.imag) / math.hypot(gate.right, gate.down)
            if gate.is_exit == is_exit and cosine > best_cosine:
                best, best_cosine = number, cosine
        if best == len(self.known):
            numbers.append(best)
            self.known.append(Gate(camera, is_exit, 0.0, 0.0))
        self.known[best].right += heading.real
        self.known[best].down += heading.imag
        return best


def _headings(sighting: Sighting) -> tuple[complex, complex]:
    """Over the first and the second half of the path, as right + down * 1j. The pose stands in for a missing path."""
    if not sighting.path:
        front, rear, left, right = sighting.pose or (0, 0, 0, 0)
        return (complex(right - left, front - rear),) * 2
    first, *between, last = (complex(*point) for point in sighting.path)
    middle = min(between, key=lambda at: abs(abs(at - first) - abs(at - last)), default=(first + last) / 2)
    return middle - first, last - middle
