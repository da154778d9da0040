"""What all requests share: the store, and what is cached from it between them."""

import threading
import time
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import Connection

from pipeline.answers.reader import extent
from pipeline.answers.routes import RouteState, route_states
from pipeline.search.spaces import Space, load_spaces
from pipeline.store.cameras import StoredCamera, stored_cameras
from pipeline.store.database import Store
from pipeline.store.graphs import site_graph
from pipeline.web.cached import Cached
from pipeline.web.layout import Layout, layout_of
from pipeline.web.recounting import Recounter
from topology.learning.network import network_of

MOST_DOWNLOADS = 6


class Served:
    def __init__(self, store: Store, weights: Path | None) -> None:
        self.store, self.weights, self.recounter = store, weights, Recounter(store)
        self.downloads = threading.Semaphore(MOST_DOWNLOADS)
        self.layout: Cached[Layout] = Cached(self._lay_out)
        self.spaces, self.routes_now = Cached(self._load_spaces), Cached(self._routes_now)

    def _lay_out(self) -> Layout:
        with self.store.reading() as store:
            graph, cameras = site_graph(store), all_cameras(store)
        return layout_of(network_of(graph), cameras, self.layout.last)

    def _load_spaces(self) -> list[Space]:
        with self.store.reading() as store:
            return load_spaces(store)

    def _routes_now(self) -> list[RouteState]:
        with self.store.reading() as store:
            at_s = time.time() if is_live(all_cameras(store)) else extent(store).until_s
            return [] if at_s is None else route_states(store, at_s)


def all_cameras(store: Connection) -> list[StoredCamera]:
    """In the order of their names. Those of a replay have nothing but a name."""
    described = {camera.name: camera for camera in stored_cameras(store, time.time())}
    names = sorted(described.keys() | extent(store).cameras)
    return [described.get(name) or StoredCamera(name) for name in names]


def is_live(cameras: list[StoredCamera]) -> bool:
    return any(camera.state for camera in cameras)


async def _served(request: Request) -> Served:
    return request.app.state.served


Shared = Annotated[Served, Depends(_served)]
