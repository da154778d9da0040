"""Which files in a folder are footage, and what recorders and memory cards mean by their names."""

import os
import re
from pathlib import Path

from pipeline.store.layout import ANNOTATED_FOLDER, STORE_FILE
from workers.errors import InputError

# A camera's low-resolution twins (.lrv, .lrf) are left out by not being here.
VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".264", ".265"),
}
MAX_VIDEOS = 100_000
DATE_FOLDER = re.compile(r"(?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d")
_CARD_FOLDER = re.compile(r"DCIM|[1-9]\d\d[A-Z_][A-Z_\d]{4}|PRIVATE|AVCHD|BDMV|STREAM|M4ROOT|CLIP|MP_ROOT")
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle", "__MACOSX"}
_GOPRO = re.compile(r"^G(?:OPR|[PXH](\d\d))(\d{4})$")
_SONY = re.compile(r"^C(\d{4})$")


def videos_under(root: Path) -> list[Path]:
    """In the order of their names. Links to folders are followed, each folder once."""
    videos: list[Path] = []
    waiting, seen = [root], {root.resolve()}
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.name.startswith("."):
                    continue
                path = Path(entry)
                if not entry.is_dir():
                    videos += [path] if path.suffix.lower() in VIDEO_SUFFIXES else []
                elif _may_hold_footage(path) and path.resolve() not in seen:
                    seen.add(path.resolve())
                    waiting.append(path)
        if len(videos) > MAX_VIDEOS:
            raise InputError(f"{root} holds more than {MAX_VIDEOS:,} videos. Give a part of it, such as one week.")
    return sorted(videos, key=name_order)


def _may_hold_footage(folder: Path) -> bool:
    """A run's folder may lie among its recordings, and its annotated videos are not more cameras."""
    is_annotated = folder.name == ANNOTATED_FOLDER and (folder.parent / STORE_FILE).exists()
    holds_sonys_twins = folder.parts[-2:] == ("M4ROOT", "SUB")
    return not (is_annotated or holds_sonys_twins or folder.name in _SYSTEM_FOLDERS)


def place_of(folder: Path) -> Path:
    """The nearest folder that someone named, and that no memory card or recorder made as it went."""
    folder = folder.resolve()
    while _CARD_FOLDER.fullmatch(folder.name) or DATE_FOLDER.fullmatch(folder.name):
        folder = folder.parent
    return folder


def name_order(path: Path) -> list[str]:
    """Sorts part2 before part10."""
    parts = re.split(r"(\d+)", f"{path.parent}/{plain_stem(path)}".casefold())
    return [part.zfill(30) if part.isdigit() else part for part in parts]


def plain_stem(path: Path) -> str:
    """GoPro puts the chapter before the recording's number, and Sony's C stands for a clip and not a camera."""
    return _SONY.sub(r"clip\1", _GOPRO.sub(lambda found: f"gopro{found[2]}{found[1] or '00'}", path.stem))
