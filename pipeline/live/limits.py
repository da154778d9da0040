"""How much the senders to one district may bring, so that none can fill its matcher's memory. See docs/limits.md."""

import time
from collections import Counter
from collections.abc import Container
from itertools import islice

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
MINUTES_REMEMBERED = 100_000
"""Over all cameras."""


class OverLimitError(ValueError):
    """The record is sound, but there are too many of its kind."""


class Limits:
    def __init__(self, matcher: Matcher) -> None:
        """It counts from what the matcher has met."""
        self._matcher, self._cameras = matcher, set(matcher.watermark.cameras)
        self._new_spaces: dict[str, float] = {}
        """When each was first admitted."""
        self._counts: Counter[tuple[str | None, float]] = Counter()
        """By camera and minute. The camera None stands for the whole district."""

    def admit(self, record: Record, named: Container[str]) -> None:
        """Counts the record, or raises OverLimitError with the reason. `named` are the site file's cameras."""
        camera, time_s = record.camera, event_time(record)
        own, whole = (camera, time_s // 60), (None, time_s // 60)
        if camera not in self._cameras and camera not in named and len(self._cameras) >= MAX_CAMERAS:
            raise OverLimitError(f"its district has {MAX_CAMERAS:,} cameras already. Name this one in the site file")
        if self._counts[own] >= MAX_PER_CAMERA_MINUTE:
            raise OverLimitError(f"its camera has {MAX_PER_CAMERA_MINUTE:,} records in that minute already")
        if self._counts[whole] >= MAX_PER_DISTRICT_MINUTE:
            raise OverLimitError(f"its district has {MAX_PER_DISTRICT_MINUTE:,} records in that minute already")
        if isinstance(record, Sighting) and record.embedding:
            space = space_of(record)
            if space not in self._matcher.spaces and space not in self._new_spaces:
                self._admit_space(space)
        self._cameras.add(camera)
        self._counts[own] += 1
        self._counts[whole] += 1
        if len(self._counts) > MINUTES_REMEMBERED:
            self._counts = Counter(dict(islice(self._counts.items(), MINUTES_REMEMBERED // 2, None)))

    def _admit_space(self, space: str) -> None:
        now = time.monotonic()
        self._new_spaces = {name: at for name, at in self._new_spaces.items() if now - at < NEW_FOR_S}
        in_use = {name for name, linker in self._matcher.spaces.items() if linker.window} | self._new_spaces.keys()
        if len(in_use) >= MAX_SPACES_IN_USE:
            raise OverLimitError(f"its district has {MAX_SPACES_IN_USE} models or embedding lengths in use already")
        self._new_spaces[space] = now
