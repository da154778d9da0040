"""A table as GeoJSON: a point at each row's camera, or a line between its two."""

import json
from collections.abc import Iterator

import numpy as np
from sqlalchemy import Connection

from pipeline.exports.tables import Table
from pipeline.store.cameras import stored_cameras
from pipeline.store.settings import stored_hints
from pipeline.totals.markings import stored_zones
from topology.hints import Place
from workers.errors import InputError

PLACE_COLUMNS = ("camera", "from", "to", "origin", "destination")


def geojson(store: Connection, table: Table, *, zones: bool) -> Iterator[str]:
    """A row with a camera that has no location has no geometry."""
    if not (known := locations(store)):
        raise InputError("GeoJSON needs to know where the cameras are. Give them a `location` in a site file.")
    places = {name: [longitude, latitude] for name, (latitude, longitude) in known.items()}
    if zones:
        members = {
            zone: [places[each] for each in names if each in places] for zone, names in stored_zones(store).items()
        }
        places |= {zone: np.mean(points, 0).round(7).tolist() for zone, points in members.items() if points}
    ends = [column for column in PLACE_COLUMNS if column in table.columns]
    yield '{"type": "FeatureCollection", "features": ['
    for number, row in enumerate(table.rows):
        properties = dict(zip(table.columns, row, strict=True))
        points = [places.get(properties[column]) for column in ends]
        shape = (
            {"type": "LineString", "coordinates": points} if points[1:] else {"type": "Point", "coordinates": points[0]}
        )
        feature = {"type": "Feature", "geometry": shape if all(points) else None, "properties": properties}
        yield ("," if number else "") + "\n" + json.dumps(feature, ensure_ascii=False)
    yield "\n]}\n"


def locations(store: Connection) -> dict[str, tuple[float, float]]:
    """Each camera's latitude and longitude, if it has them."""
    hinted = {each.camera: (each.latitude, each.longitude) for each in stored_hints(store) if isinstance(each, Place)}
    return hinted | {
        each.name: (each.latitude, each.longitude)
        for each in stored_cameras(store, 0)
        if each.latitude is not None and each.longitude is not None
    }
