"""Keeps a live site's store in order: its settings and cameras, its totals, and the erasing of what is too old."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec

from pipeline import metrics
from pipeline.live.matcher_state import MatcherState
from pipeline.service import Service
from pipeline.site.file import Site
from pipeline.site.services import Retention
from pipeline.store import erasure
from pipeline.store.cameras import expect_cameras, place_camera
from pipeline.store.database import OTHERS_TURN_S, Store, StoreError
from pipeline.store.districts import saved_before
from pipeline.store.folder import claim
from pipeline.store.settings import get_setting, set_setting
from pipeline.store.states import load_state
from pipeline.totals.markings import adopt_site_file
from pipeline.totals.updating import settle_totals, update_totals
from workers.snapshots import restore, snapshot

LIVE = "a live site"
EVERY_S = 5.0
DORMANT_AFTER_S = 600.0
"""A district whose snapshot is this old has no matcher."""


class StoredSite:
    """Keeps the store's settings, cameras and markings the same as the site file's."""

    def __init__(self, store: Store, site: Site) -> None:
        store_site(store, site)
        self._store, self._site = store, site

    def follow(self, site: Site) -> None:
        """It writes only after an edit."""
        if site is not self._site:
            store_site(self._store, site)
            self._site = site


def store_site(store: Store, site: Site) -> None:
    with store.editing() as connection:
        claim(connection, store.name, LIVE)
        set_setting(connection, "timezone", site.timezone.key)
        set_setting(connection, "hints", msgspec.to_builtins(site.hints()))
        set_setting(connection, "retention", site.retention.model_dump())
        for name, camera in site.cameras.items():
            place_camera(connection, name, camera.location, camera.bearing)
        adopt_site_file(connection, site.markings(), site.zones)
        expect_cameras(connection, site.cameras, time.time())


@contextmanager
def housekeeping(store: Store, service: Service) -> Iterator[None]:
    """In a thread. A fault in it stops the service, which would otherwise go on without erasing."""
    done = threading.Event()
    with ThreadPoolExecutor(1, "housekeeping") as pool:
        housekeeping = pool.submit(_keep, store, service, done)
        housekeeping.add_done_callback(lambda _: service.stopping.set())
        try:
            yield
        finally:
            done.set()
        housekeeping.result()


def tidy(store: Store, now_s: float) -> bool:
    """One step. Returns whether more is due. A run on recordings has no retention, and is left alone."""
    with store.reading() as connection:
        if not (periods := get_setting(connection, "retention")):
            return False
    retention = Retention(**periods)
    with store.editing() as connection:
        totals_are_behind = update_totals(connection)
    with store.editing() as connection:
        pictures = erasure.erase_pictures(connection, now_s - retention.looks_s)
        if looks := erasure.next_page(connection, "looks_erased", now_s - retention.looks_s):
            metrics.erased.labels("looks").inc(erasure.erase_looks(connection, *looks))
        if rows := erasure.next_page(connection, "rows_erased", now_s - retention.journeys_s):
            settle_totals(connection, rows[1])
            metrics.erased.labels("rows").inc(erasure.erase_rows(connection, *rows))
        # A matcher does this whenever it saves, but a district may have none.
        for district in (dormant := saved_before(connection, now_s - DORMANT_AFTER_S)[:1]):
            if content := load_state(connection, "snapshot", district):
                state = restore(content, MatcherState)
                state.forget_looks(now_s, retention.looks_s)
                state.save(connection, district, snapshot(state))
    if erased := bool(pictures or looks or rows or dormant):
        store.overwrite_erased()
    return erased or totals_are_behind


def _keep(store: Store, service: Service, done: threading.Event) -> None:
    """It takes one more step after it is told to stop, for what was stored last."""
    while True:
        is_last, more = done.is_set(), False
        try:
            more = tidy(store, time.time())
            service.recover("housekeeping")
        except StoreError as error:
            service.fail("housekeeping", error)
        if is_last:
            return
        done.wait(OTHERS_TURN_S if more else EVERY_S)
