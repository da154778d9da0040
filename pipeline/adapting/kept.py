"""The crops that a live site with `keep_samples` has kept, grouped into vehicles by its confident links."""

from contextlib import suppress

import networkx as nx
import numpy as np
from sqlalchemy import Connection, select

from pipeline.adapting.samples import MAX_SIGHTINGS, MIN_CONFIDENCE, Sample, Vehicle
from pipeline.pictures import decoded_picture
from pipeline.store.log import decode_sighting
from pipeline.store.schema import links, sightings
from pipeline.totals.markings import ignored_areas
from pipeline.totals.passes import is_ignored
from topology.sighting import Sighting
from workers.camera.crops import CROPS_PER_TRACK, Crop
from workers.engines.resizing import resized
from workers.errors import InputError

LATEST = MAX_SIGHTINGS // 3
"""So many links are read, and so many sightings besides: a city's latest sightings alone would have no links yet."""


def kept_vehicles(store: Connection, crop_px: int) -> list[Vehicle]:
    """In the order in which they were last seen."""
    latest_first = sightings.c.position.desc()
    linked = select(links.c.previous, links.c.sighting).join(sightings, sightings.c.id == links.c.sighting)
    journeys = nx.Graph()
    journeys.add_edges_from(
        store.execute(linked.where(links.c.confidence >= MIN_CONFIDENCE).order_by(latest_first).limit(LATEST))
    )
    journeys.add_nodes_from(store.scalars(select(sightings.c.id).order_by(latest_first).limit(LATEST)))
    records = store.scalars(select(sightings.c.record).where(sightings.c.id.in_(list(journeys))))
    ignored = ignored_areas(store)
    counted = (each for each in map(decode_sighting, records) if not is_ignored(each, ignored))
    samples = {each.id: _sample(each, crop_px) for each in counted}
    vehicles = [
        sorted((samples[name] for name in sorted(names & samples.keys()) if samples[name].crops), key=_end_s)
        for names in nx.connected_components(journeys)
    ]
    return sorted(filter(None, vehicles), key=lambda vehicle: vehicle[-1].end_s)


def _sample(sighting: Sighting, crop_px: int) -> Sample:
    """Any program may have sent the sighting, so what is no picture is left out."""
    crops = []
    for order, content in enumerate((sighting.samples or [])[:CROPS_PER_TRACK]):
        with suppress(InputError):
            crops.append(Crop(resized(decoded_picture(content, sighting.id), crop_px, crop_px), order, 1, 1))
    return Sample(sighting.camera, np.array([[sighting.end]]), crops)


def _end_s(sample: Sample) -> float:
    return sample.end_s
