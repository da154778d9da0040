"""One line of what `check` prints."""

from typing import NamedTuple

from workers.boxes import Image


class Finding(NamedTuple):
    subject: str
    text: str
    is_fault: bool = False
    picture: Image | None = None
