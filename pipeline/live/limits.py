"""How much the senders to one district may bring, so that none can fill its matcher's memory. See docs/limits.md."""

import time
from collections import Counter
from collections.abc import Container

from topology.sighting import Record, Sighting, event_time
from workers.matcher import Matcher, space_of

MAX_CAMERAS = 2000
"""A district that has met so many takes in only those that the site file names."""
MAX_SPACES_IN_USE = 8
"""A space is a model and an embedding length. It is in use while the matcher holds sightings of it."""
NEW_FOR_S = 3600.0
"""A space that has not yet reached the matcher counts as in use for this much wall time."""
MAX_PER_CAMERA_MINUTE, MAX_PER_DISTRICT_MINUTE = 1000, 200_000
"""By the records' own times, so a backlog may come at any speed."""
RECORDS_REMEMBERED = 300_000
"""A worker sends a whole batch again if a part of it failed, and those repeats must not count."""
FORGOTTEN_SHARE = 0.1


class OverLimitError(ValueError):
    """The record is sound, but there are too many of its kind."""


class Limits:
    def __init__(self, matcher: Matcher) -> None:
        """It counts from what the matcher has met."""
        self._matcher, self._cameras = matcher, set(matcher.watermark.cameras)
        self._new_spaces: dict[str, float] = {}
        """When each was first admitted."""
        self._admitted: dict[tuple[str, float], set[int]] = {}
        """The hashes of the records of each camera and minute, the oldest first."""
        self._per_minute, self._remembered = Counter[float](), 0

    def admit(self, record: Record, named: Container[str]) -> None:
        """Counts the record, or raises OverLimitError with the reason. `named` are the site file's cameras."""
        camera, minute = record.camera, event_time(record) // 60
        key = hash(record.id if isinstance(record, Sighting) else record)
        own = self._admitted.get((camera, minute)) or set()
        if key in own:
            return
        if camera not in self._cameras and camera not in named and len(self._cameras) >= MAX_CAMERAS:
            raise OverLimitError(f"its district has {MAX_CAMERAS:,} cameras already. Name this one in the site file")
        if len(own) >= MAX_PER_CAMERA_MINUTE:
            raise OverLimitError(f"its camera has {MAX_PER_CAMERA_MINUTE:,} records in that minute already")
        if self._per_minute[minute] >= MAX_PER_DISTRICT_MINUTE:
            raise OverLimitError(f"its district has {MAX_PER_DISTRICT_MINUTE:,} records in that minute already")
        if isinstance(record, Sighting) and record.embedding:
            space = space_of(record)
            if space not in self._matcher.spaces and space not in self._new_spaces:
                self._admit_space(space)
        self._cameras.add(camera)
        own.add(key)
        self._admitted[camera, minute] = own
        self._per_minute[minute] += 1
        self._remembered += 1
        if self._remembered > RECORDS_REMEMBERED:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        for camera, minute in list(self._admitted):
            if self._remembered <= (1 - FORGOTTEN_SHARE) * RECORDS_REMEMBERED:
                break
            count = len(self._admitted.pop((camera, minute)))
            self._per_minute[minute] -= count
            self._remembered -= count
        self._per_minute = +self._per_minute

    def _admit_space(self, space: str) -> None:
        now = time.monotonic()
        self._new_spaces = {name: at for name, at in self._new_spaces.items() if now - at < NEW_FOR_S}
        in_use = {name for name, linker in self._matcher.spaces.items() if linker.window} | self._new_spaces.keys()
        if len(in_use) >= MAX_SPACES_IN_USE:
            raise OverLimitError(f"its district has {MAX_SPACES_IN_USE} models or embedding lengths in use already")
        self._new_spaces[space] = now
