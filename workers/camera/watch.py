"""All that is remembered while one stretch of footage is watched."""

from dataclasses import dataclass, field

from workers.boxes import Detections, sizes
from workers.camera.crops import Crop, place_for, qualities
from workers.camera.passes import Pass
from workers.camera.tracker import Track, Tracker
from workers.engines.engine import Engine
from workers.sources.stretch import Place, TimedFrame

HEARTBEAT_S = 10.0


@dataclass(slots=True)
class Watch:
    """Its fields are its whole state, in the stretch's own time, so a snapshot of them is enough to resume from."""

    tracker: Tracker = field(default_factory=Tracker)
    crops: dict[tuple[float, int], list[Crop]] = field(default_factory=dict)
    place: Place = field(default_factory=Place)
    due_s: float = 0.0
    """When the next frame to examine is."""
    reported_s: float = 0.0
    """Heartbeats have been sent up to here."""

    def see(self, timed: TimedFrame, found: Detections, engine: Engine) -> list[Pass]:
        """Returns the tracks that this frame ends."""
        step = self.tracker.update(found, timed.time_s)
        self.place, quality = timed.place, qualities(found).tolist()
        for track, row in step.seen:
            kept = self.crops.setdefault(track.born, [])
            index = place_for(kept, timed.time_s, quality[row])
            if index is not None:
                width, height = sizes(found.boxes[row]).tolist()
                picture, aspect = (
                    engine.crop(timed.frame, found.boxes[row]),
                    engine.aspect(timed.frame) * width / height,
                )
                kept[index : index + 1] = [Crop(picture, timed.time_s, quality[row], aspect)]
        return self._close(step.ended)

    def finish(self) -> list[Pass]:
        return self._close(self.tracker.finish())

    def spans_to_report(self, timed: TimedFrame) -> list[tuple[float, float]]:
        """The spans for which heartbeats are now due."""
        broke_off_s = timed.after_gap_from_s
        if broke_off_s is None and timed.time_s - self.reported_s < HEARTBEAT_S:
            return []
        from_s, until_s = self.reported_s, timed.time_s if broke_off_s is None else broke_off_s
        self.reported_s = timed.time_s
        return [(from_s, until_s)] if until_s > from_s else []

    def _close(self, tracks: list[Track]) -> list[Pass]:
        return [Pass(track, self.crops.pop(track.born)) for track in tracks]
