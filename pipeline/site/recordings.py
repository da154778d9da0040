"""Finds video files, and learns what it can of each before any work starts."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from pipeline.site.addresses import may_hold_password
from pipeline.site.stamps import NameStamp, stamp_in_name
from pipeline.store.layout import ANNOTATED_FOLDER, STORE_FILE
from workers.errors import InputError
from workers.sources.video import VideoFacts, probe

# A camera's low-resolution twins (.lrv, .lrf) are left out by not being here.
VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".264", ".265"),
}
FINGERPRINT_BYTES = 1 << 16
DATE_FOLDER = re.compile(r"(?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d")
_GOPRO = re.compile(r"^G(?:OPR|[PXH](\d\d))(\d{4})$")


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    facts: VideoFacts
    fingerprint: str
    """Recognises the file after it is moved or renamed."""
    name_stamp: NameStamp | None

    @property
    def label(self) -> str:
        """Its name without the time."""
        stamp = self.name_stamp
        return f"{stamp.before}_{stamp.after}".strip("_") if stamp else _sortable_stem(self.path)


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
    return Recording(path.absolute(), facts, digest.hexdigest()[:24], _stamp_of(path.absolute()))


def find_recordings(source: str, base: Path = Path()) -> Found:
    """A file that is named must be readable. A folder's last need not be: a flat battery often cuts it short."""
    if "://" in source:
        raise InputError("This needs recordings, and a source is a stream. Give a file or a folder.")
    path = base / os.path.expanduser(source)  # noqa: PTH111 - pathlib's raises on a file called ~a.mp4
    if not path.exists() and may_hold_password(source):
        raise InputError("A source is neither a file nor a stream's address. Begin an address with rtsp:// or http://.")
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_file():
        return Found([read_recording(path)], [])
    found = Found([], [])
    files = [file for file in sorted(path.rglob("*"), key=name_order) if _is_footage(file, path)]
    for file in files:
        try:
            found.recordings.append(read_recording(file))
        except (InputError, OSError) as error:
            # Without times in the names, leaving out any but the last would make all later times too early.
            if not _stamp_of(file) and file != [each for each in files if each.parent == file.parent][-1]:
                raise
            found.problems.append(str(error))
    if not found.recordings:
        raise InputError(next(iter(found.problems), f"{path} holds no video files. Give a video, or a folder of them."))
    return found


def name_order(path: Path) -> list[str]:
    """Sorts part2 before part10."""
    parts = re.split(r"(\d+)", f"{path.parent}/{_sortable_stem(path)}".casefold())
    return [part.zfill(30) if part.isdigit() else part for part in parts]


def _sortable_stem(path: Path) -> str:
    """GoPro puts the chapter before the recording's number."""
    return _GOPRO.sub(lambda found: f"gopro{found[2]}{found[1] or '00'}", path.stem)


def _stamp_of(path: Path) -> NameStamp | None:
    """Some recorders put the date in the folder's name, and the time in the file's."""
    dated = DATE_FOLDER.fullmatch(path.parent.name)
    return stamp_in_name(path.stem) or (stamp_in_name(f"{path.parent.name}_{path.stem}") if dated else None)


def _is_footage(file: Path, root: Path) -> bool:
    """A run's folder may lie among its recordings, and its annotated videos are not more cameras."""
    if file.suffix.lower() not in VIDEO_SUFFIXES or any(part.startswith(".") for part in file.relative_to(root).parts):
        return False
    annotated = file.parent.name == ANNOTATED_FOLDER and (file.parent.parent / STORE_FILE).exists()
    return not file.is_dir() and (file.parent == root or not annotated)
