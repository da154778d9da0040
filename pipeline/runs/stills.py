"""Gives each camera of a survey its place and a picture, so that the run's folder can be shown without the footage."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from pipeline.site.survey import Survey
from pipeline.site.timeline import Timeline
from pipeline.store import schema
from pipeline.store.cameras import place_camera, save_picture
from topology.hints import Place
from workers.boxes import Image
from workers.camera.stills import still_of
from workers.devices import Decoder, Device
from workers.engines.engine import Engine
from workers.rig import Setup, start
from workers.sources.video import Video


def still_engine(setup: Setup) -> Engine:
    """With a GPU, worker processes start their own engines, and one picture a camera isn't worth another."""
    return start(replace(setup, device=Device.CPU, decoder=Decoder.OPENCV) if setup.likely_gpus() else setup).engine


def take_stills(store: Connection, survey: Survey, engine: Engine, cores: int) -> None:
    """From the middle of each camera's footage, as a camera is often still being aimed at its start."""
    timelines = [timeline for timeline in survey.timelines if timeline.stretches]
    places = {hint.camera: hint for hint in survey.hints if isinstance(hint, Place)}
    store.execute(schema.cameras.delete().where(schema.cameras.c.name.not_in([each.camera for each in timelines])))
    for timeline in timelines:
        place = places.get(timeline.camera)
        location, bearing = ((place.latitude, place.longitude), place.bearing) if place else (None, None)
        place_camera(store, timeline.camera, location, bearing)
    store.commit()
    # Seeking takes up to a second for each camera.
    with ThreadPoolExecutor(cores, "stills") as pool:
        for timeline, found in zip(timelines, pool.map(_middle_picture, timelines), strict=True):
            if found:
                at_s, picture = found
                still, boxes = still_of(engine, engine.load(picture), picture.shape[1] / picture.shape[0])
                save_picture(store, timeline.camera, still, at_s, boxes)
                store.commit()


def _middle_picture(timeline: Timeline) -> tuple[float, Image] | None:
    """A file that can't seek gives its first frame."""
    pieces = [(each.start_s + piece.offset_s, piece) for each in timeline.stretches for piece in each.pieces]
    begins_s, piece = pieces[len(pieces) // 2]
    video = Video(Path(piece.path))
    video.skip_towards((piece.from_s + piece.until_s) / 2)
    if (file_s := video.grab()) is None or (picture := video.capture.retrieve()[1]) is None:
        return None
    return begins_s + file_s, picture
