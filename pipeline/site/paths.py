"""Paths as people type them."""

import os
from pathlib import Path

SITE_SUFFIXES = {".yaml", ".yml"}


def typed_path(text: str, base: Path) -> Path:
    """A site file that was written on Windows works elsewhere, unless a name really has a backslash in it."""
    path = base / os.path.expanduser(text)  # noqa: PTH111 - pathlib's raises on a file called ~a.mp4
    return path if "\\" not in text or path.exists() else typed_path(text.replace("\\", "/"), base)
