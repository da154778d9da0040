"""Gives each camera of a survey its place and a picture, so that the run's folder can be shown without the footage."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from pipeline.site.survey import Survey
from pipeline.store import schema
from pipeline.store.cameras import place_camera, save_picture, stored_cameras
from topology.hints import Place
from workers.camera.association import MIN_SCORE, SURE_SCORE
from workers.camera.status import displayable, shrunk
from workers.devices import Decoder, Device
from workers.rig import Setup, start
from workers.sources.video import Video


def take_stills(store: Connection, survey: Survey, setup: Setup) -> None:
    """From the middle of each camera's footage, as a camera is often still being aimed at its start."""
    # With a GPU, worker processes start their own engines, and one picture a camera isn't worth another.
    setup = replace(setup, device=Device.CPU, decoder=Decoder.OPENCV) if setup.likely_gpus() else setup
    timelines = [timeline for timeline in survey.timelines if timeline.stretches]
    places = {hint.camera: hint for hint in survey.hints if isinstance(hint, Place)}
    taken = {camera.name: camera.picture_s for camera in stored_cameras(store, 0)}
    store.execute(schema.cameras.delete().where(schema.cameras.c.name.not_in([each.camera for each in timelines])))
    for timeline in timelines:
        place = places.get(timeline.camera)
        place_camera(
            store,
            timeline.camera,
            (place.latitude, place.longitude) if place else None,
            place.bearing if place else None,
        )
        store.commit()
        pieces = [
            (stretch.start_s + piece.offset_s, piece) for stretch in timeline.stretches for piece in stretch.pieces
        ]
        begins_s, piece = pieces[len(pieces) // 2]
        middle_s = (piece.from_s + piece.until_s) / 2
        if taken.get(timeline.camera) != begins_s + middle_s:
            _take(store, timeline.camera, Path(piece.path), middle_s, begins_s + middle_s, setup)


def _take(store: Connection, camera: str, path: Path, file_s: float, time_s: float, setup: Setup) -> None:
    """A file that can't seek gives its first frame."""
    video, engine = Video(path), start(setup).engine
    video.skip_towards(file_s)
    if video.grab() is not None and (picture := video.capture.retrieve()[1]) is not None:
        frame = engine.load(picture)
        found = engine.detect(frame, MIN_SCORE)
        still = displayable(shrunk(engine, frame, picture.shape[1] / picture.shape[0]), found.boxes)
        save_picture(store, camera, still, time_s, found.boxes[found.scores >= SURE_SCORE].round(4).tolist())
        store.commit()
