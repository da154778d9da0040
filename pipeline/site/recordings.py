"""Finds video files, and learns what it can of each before any work starts."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from pipeline.site.stamps import NameStamp, stamp_in_header, stamp_in_name
from pipeline.store.layout import ANNOTATED_FOLDER, STORE_FILE
from workers.errors import InputError
from workers.sources.video import VideoFacts, probe

# A camera's low-resolution twins (.lrv, .lrf) are left out by not being here.
VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".264", ".265"),
}
FINGERPRINT_BYTES = 1 << 16
_GOPRO = re.compile(r"^G(?:OPR|[PXH](\d\d))(\d{4})$")


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    facts: VideoFacts
    fingerprint: str
    """Recognises the file after it is moved or renamed."""
    name_stamp: NameStamp | None
    header_stamp_s: float | None

    @property
    def label(self) -> str:
        """Its name without the time. GoPro's chapter and recording numbers are swapped, so that they sort in time."""
        if self.name_stamp:
            return self.name_stamp.label
        return _GOPRO.sub(lambda found: f"gopro{found[2]}{found[1] or '00'}", self.path.stem)

    @property
    def name_order(self) -> list[str]:
        """Sorts part2 before part10."""
        parts = re.split(r"(\d+)", f"{self.path.parent}/{self.label}".casefold())
        return [part.zfill(30) if part.isdigit() else part for part in parts]


@dataclass(frozen=True, slots=True)
class Found:
    recordings: list[Recording]
    problems: list[str]
    """Why each other video in a folder was left out."""


def read_recording(path: Path) -> Recording:
    facts, size = probe(path), path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - FINGERPRINT_BYTES)):
            file.seek(offset)
            digest.update(file.read(FINGERPRINT_BYTES))
    return Recording(path.absolute(), facts, digest.hexdigest()[:24], stamp_in_name(path.stem), stamp_in_header(path))


def find_recordings(source: str, base: Path = Path()) -> Found:
    """A file that is named must be readable. In a folder, one must be: a card's last file is often cut short."""
    if "://" in source:
        raise InputError("A source is a stream's URL, and this version reads only recordings. Give a file or a folder.")
    path = base / Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_file():
        return Found([read_recording(path)], [])
    found = Found([], [])
    for file in sorted(path.rglob("*")):
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if file.suffix.lower() in VIDEO_SUFFIXES and not hidden and not file.is_dir() and not _is_output(file, path):
            try:
                found.recordings.append(read_recording(file))
            except (InputError, OSError) as error:
                found.problems.append(str(error))
    if not found.recordings:
        raise InputError(next(iter(found.problems), f"{path} holds no video files. Give a video, or a folder of them."))
    return found


def _is_output(file: Path, root: Path) -> bool:
    """A run's folder may lie among its recordings, and its annotated videos are not more cameras."""
    return file.parent != root and file.parent.name == ANNOTATED_FOLDER and (file.parent.parent / STORE_FILE).exists()
