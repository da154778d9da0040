"""What can be learned of each video file before any work starts."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pipeline.console import progress_bars
from pipeline.site.folders import DATE_FOLDER, plain_stem, videos_under
from pipeline.site.paths import existing_source
from pipeline.site.stamps import NameStamp, stamp_in_name
from workers.errors import InputError
from workers.sources.video import VideoFacts, probe

FINGERPRINT_BYTES = 1 << 16
FEW_FILES = 100
"""They are opened too quickly to need a progress bar."""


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
        return f"{stamp.before}_{stamp.after}".strip("_") if stamp else plain_stem(self.path)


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
    path = existing_source(source, base)
    if not path.is_dir():
        return Found([read_recording(path)], [])
    found, files = Found([], []), videos_under(path)
    last_in = {file.parent: file for file in files}
    with progress_bars(hidden=len(files) < FEW_FILES) as bars:
        for file in bars.track(files, description="Opening the files"):
            try:
                found.recordings.append(read_recording(file))
            except (InputError, OSError) as error:
                # Without times in the names, leaving out any but the last would make all later times too early.
                if not _stamp_of(file) and file != last_in[file.parent]:
                    raise
                found.problems.append(str(error))
    if not found.recordings:
        raise InputError(next(iter(found.problems), f"{path} holds no video files. Give a video, or a folder of them."))
    return found


def _stamp_of(path: Path) -> NameStamp | None:
    """Some recorders put the date in the folder's name, and the time in the file's."""
    dated = DATE_FOLDER.fullmatch(path.parent.name)
    return stamp_in_name(path.stem) or (stamp_in_name(f"{path.parent.name}_{path.stem}") if dated else None)
