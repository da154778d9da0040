"""Releases a live camera's sightings and heartbeats only for time in which its view is known to have been sound."""

from dataclasses import dataclass, field

from topology.sighting import Heartbeat, Record, Sighting
from workers.camera.watch import HEARTBEAT_S


@dataclass(slots=True)
class Holdback:
    """Times are Unix seconds."""

    camera: str
    frames_skipped: int = 0
    _from_s: float | None = None
    """Where the next heartbeat begins. None between a break and the next sound view."""
    _until_s: float = 0.0
    _held: list[Sighting] = field(default_factory=list)

    def hold(self, sightings: list[Sighting]) -> None:
        self._held += sightings

    def vouch(self, time_s: float) -> None:
        """All was sound up to then."""
        self._until_s = round(time_s, 3)
        self._from_s = self._from_s or self._until_s

    def due(self) -> list[Record]:
        released: list[Record] = [each for each in self._held if each.end <= self._until_s]
        self._held = [each for each in self._held if each.end > self._until_s]
        is_due = self._from_s and self._until_s - self._from_s >= HEARTBEAT_S
        return released + self._heartbeats() if is_due else released

    def break_off(self) -> list[Record]:
        """Coverage ends where it was last vouched for."""
        records, self._from_s = self.due() + self._heartbeats(), None
        return records

    def discard(self) -> int:
        """Gives up what is still held, and says how much that was."""
        count, self._held = len(self._held), []
        return count

    def _heartbeats(self) -> list[Record]:
        if not self._from_s or self._from_s >= self._until_s:
            return []
        heartbeat = Heartbeat(self.camera, self._from_s, self._until_s, self.frames_skipped)
        self._from_s, self.frames_skipped = self._until_s, 0
        return [heartbeat]
