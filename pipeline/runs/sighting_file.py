"""A file of sightings, one JSON object on each line. docs/formats.md describes it for users."""

import io
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec

from topology.sighting import Sighting
from workers.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000


def read_sightings(path: Path) -> Iterator[Sighting]:
    """At least one. The first is read at once, so a file that is wrong from the start is refused before any work."""
    sightings = _sightings(path)
    return chain([next(sightings)], sightings)


def _sightings(path: Path) -> Iterator[Sighting]:
    decode, is_empty = msgspec.json.Decoder(Sighting, strict=False).decode, True
    for number, line in _lines(path):
        try:
            sighting, is_empty = decode(line), False
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: {error}. Each line must be one sighting; see docs/formats.md."
            ) from None
        yield sighting
    if is_empty:
        raise InputError(f"{path} holds no sightings. Give a file with one JSON object on each line.")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that aren't blank, with their numbers. PowerShell's `>` writes UTF-16."""
    with path.open("rb") as content, io.TextIOWrapper(content, json.detect_encoding(content.peek(4))) as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    limit = f"longer than {MAX_LINE_CHARACTERS:,} characters"
                    raise InputError(f"{path}, line {number}: {limit}. Put one sighting on each line.")
                # Where files were joined, each may have brought its byte-order mark.
                if line := line.removeprefix("\ufeff").strip():
                    yield number, line
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text. Give a file of sightings, saved as UTF-8.") from None
