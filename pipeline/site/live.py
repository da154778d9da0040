"""A live site's settings as they now stand. Its file may be edited while it runs."""

import re
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog

from pipeline import metrics
from pipeline.site.addresses import address, is_stream
from pipeline.site.file import MAX_SOURCE_CHARACTERS, Camera, Site, read_site, site_file_among
from pipeline.site.services import Kafka
from workers.errors import InputError
from workers.sources.stream import read_within_s, shown

LOOK_EVERY_S = 1.0
READ_AT_START = ("store", "kafka", "detector", "descriptor", "keep_samples")
NOT_A_STREAM = "A source lacks rtsp:// or http://. Mend its address, or give recordings a run of their own."

log = structlog.get_logger()


class LiveSite:
    def __init__(self, site: Site, path: Path | None = None) -> None:
        self.site, self.path = site, path
        self.folder = path.parent if path else Path()
        self._applied = self._seen = self._stamp()
        self._look_at = 0.0
        metrics.site_cameras.set(len(site.cameras))

    @classmethod
    def from_file(cls, path: Path) -> "LiveSite":
        return cls(read_site(path), path)

    @property
    def kafka(self) -> Kafka:
        if not self.site.kafka:
            raise InputError(f"{self.path} has no `kafka` section. Add one, or use `crosscam run`, which needs none.")
        return self.site.kafka

    def refresh(self, vet: Callable[[Site], object] = bool) -> bool:
        """Whether the site has changed. An edit counts once the file has come to rest, and only if it is sound."""
        if not self.path or time.monotonic() < self._look_at:
            return False
        self._look_at, before, self._seen = time.monotonic() + LOOK_EVERY_S, self._seen, self._stamp()
        if self._seen != before or self._seen == self._applied:
            return False
        self._applied = self._seen
        try:
            edited = read_site(self.path)
            if fixed := [name for name in READ_AT_START if getattr(edited, name) != getattr(self.site, name)]:
                raise InputError(f"`{fixed[0]}` is read only at the start. Restart, or undo that change.")
            vet(edited)
        except (InputError, OSError) as error:
            log.error("The edited site file is refused, and the last sound one still holds.", reason=str(error))
            metrics.site_file_valid.set(0)
            return False
        self.site = edited
        metrics.site_cameras.set(len(edited.cameras))
        metrics.site_file_valid.set(1)
        log.info("The site file has changed.", cameras=len(edited.cameras))
        return True

    def _stamp(self) -> tuple[int, int] | None:
        try:
            return ((facts := self.path.stat()).st_mtime_ns, facts.st_size) if self.path else None
        except OSError:
            return None


def live_site(sources: list[str], zone: ZoneInfo | None) -> LiveSite | None:
    """What `run` was given, unless that is recordings."""
    if path := site_file_among(sources):
        site = read_site(path)
        if site.cameras and not any(is_stream(camera.source) for camera in site.cameras.values()):
            return None
        if zone:
            raise InputError(f"A live site takes its time zone from its file. Set `timezone` in {path}.")
        return LiveSite(site, path)
    if not any("://" in source for source in sources):
        return None
    return LiveSite(Site(timezone=zone or ZoneInfo("UTC"), cameras=_named_by_host(sources)))


def addresses_of(site: Site) -> dict[str, str]:
    """Of every camera, passwords and all."""
    urls = {}
    for name, camera in site.cameras.items():
        try:
            if not is_stream(camera.source):
                raise InputError(NOT_A_STREAM)
            urls[name] = address(camera.source)
            read_within_s(urls[name])
        except InputError as error:
            raise InputError(f"Camera {name}: {error}") from None
    return urls


def _named_by_host(sources: list[str]) -> dict[str, Camera]:
    """A path may hold a password, so only its checksum is shown. No name depends on which others are given."""
    if not all("://" in source for source in sources):
        raise InputError(NOT_A_STREAM)
    cameras = {}
    for source in sources:
        if len(source) > MAX_SOURCE_CHARACTERS:
            raise InputError(f"An address is longer than {MAX_SOURCE_CHARACTERS:,} characters. Check it.")
        url = address(source)
        path = re.sub(r"^\w+://[^/?]*/?", "", url)
        host = shown(url).rpartition("/")[2][:190]
        cameras[f"{host}-{zlib.crc32(path.encode()) >> 8:06x}" if path else host] = Camera(source=source)
    return cameras
