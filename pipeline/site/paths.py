"""Paths as people type them."""

import os
from pathlib import Path

from pipeline.site.addresses import may_hold_password
from workers.errors import InputError

SITE_SUFFIXES = {".yaml", ".yml"}


def typed_path(text: str, base: Path) -> Path:
    """A site file that was written on Windows works elsewhere, unless a name really has a backslash in it."""
    path = base / os.path.expanduser(text)  # noqa: PTH111 - pathlib's raises on a file called ~a.mp4
    return path if "\\" not in text or path.exists() else typed_path(text.replace("\\", "/"), base)


def existing_source(text: str, base: Path = Path()) -> Path:
    if (path := typed_path(text, base)).exists():
        return path
    if may_hold_password(text):
        raise InputError("A source is neither a file nor a stream's address. Begin an address with rtsp:// or http://.")
    raise InputError(f"{path} does not exist. Check the path.")
