"""All that is remembered while one stretch of footage is watched."""

import math
from dataclasses import dataclass, field

from workers.boxes import sizes
from workers.camera.association import MIN_SCORE
from workers.camera.crops import Crop, place_for, qualities
from workers.camera.passes import Pass
from workers.camera.tracker import Track, Tracker
from workers.engines.closeups import detect_closely, zoom_for
from workers.engines.engine import Engine
from workers.sources.reader import Place, TimedFrame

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

    def see(self, timed: TimedFrame, engine: Engine) -> list[Pass]:
        """Returns the tracks that this frame ends."""
        frame = engine.load(timed.picture)
        found = detect_closely(engine, frame, MIN_SCORE, [track.box for track in self.tracker.tracks])
        broke_off_s = math.inf if timed.after_gap_from_s is None else self.tracker.time_s
        step = self.tracker.update(found, timed.time_s, zoom_for(frame))
        self.place, quality, wanted = timed.place, qualities(found).tolist(), {}
        for track, row in step.seen:
            kept = self.crops.setdefault(track.born, [])
            if (index := place_for(kept, timed.time_s, quality[row])) is not None:
                wanted[row] = kept, index
        cutouts = engine.crop(frame, found.boxes[list(wanted)]) if wanted else []
        for (row, (kept, index)), cutout in zip(wanted.items(), cutouts, strict=True):
            width, height = sizes(found.boxes[row]).tolist()
            kept[index : index + 1] = [Crop(cutout, timed.time_s, quality[row], timed.aspect * width / height)]
        return self._close(step.ended, broke_off_s)

    def finish(self) -> list[Pass]:
        return self._close(self.tracker.finish(), self.tracker.time_s)

    def spans_to_report(self, timed: TimedFrame) -> list[tuple[float, float]]:
        """The spans for which heartbeats are now due."""
        broke_off_s = timed.after_gap_from_s
        if broke_off_s is None and timed.time_s - self.reported_s < HEARTBEAT_S:
            return []
        from_s, until_s = self.reported_s, timed.time_s if broke_off_s is None else broke_off_s
        self.reported_s = timed.time_s
        return [(from_s, until_s)] if until_s > from_s else []

    def _close(self, tracks: list[Track], broke_off_s: float) -> list[Pass]:
        return [Pass(track, self.crops.pop(track.born), cut_short=track.seen_s >= broke_off_s) for track in tracks]
