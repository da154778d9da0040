"""A minute of a recording, for the user to count. Browsers can't play most cameras' files, so it goes as pictures."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection

from pipeline.site.slices import cut
from pipeline.store.stretches import stored_stretches
from workers.camera.stills import still_of
from workers.engines.engine import Engine
from workers.errors import InputError
from workers.sources.stretch import Stretch, StretchReader

FRAMES_PER_S = 6


def footage_of(store: Connection, camera: str, from_s: float, until_s: float) -> Stretch:
    parts = (cut(each.stretch, from_s, until_s) for each in stored_stretches(store) if each.stretch.camera == camera)
    if (part := next(filter(None, parts), None)) is None:
        raise InputError(f"The run has no recording of {camera!r} at that time.")
    if missing := [piece.path for piece in part.pieces if not Path(piece.path).is_file()]:
        raise InputError(
            f"{missing[0]} is not there any more. Bring it back, or run the run's command on its new place."
        )
    return part


def frames_of(stretch: Stretch, engine: Engine) -> Iterator[tuple[float, bytes]]:
    """Each with its time since the first. Like a camera's picture, they show no plate."""
    reader, due_s = StretchReader(stretch), 0.0
    while timed := reader.read(due_s):
        yield timed.time_s, still_of(engine, engine.load(timed.picture), timed.aspect)[0]
        due_s = max(due_s + 1 / FRAMES_PER_S, timed.time_s)
