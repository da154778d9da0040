"""Squares the footage that is asked for with what a run already holds, so that nothing is watched twice or lost."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from pipeline.store import stretches as stored_work
from pipeline.store.journeys import forget_links
from pipeline.store.stretches import StoredStretch
from pipeline.totals.markings import rename_cameras
from workers.errors import InputError
from workers.sources.stretch import Piece, Stretch


def reconcile(store: Connection, folder: Path, wanted: list[Stretch]) -> None:
    """Afterwards the store's stretches are the wanted ones, each with as much of the earlier work as still holds."""
    stored = stored_work.stored_stretches(store)
    _check_nothing_is_left_out(folder, stored, wanted)
    heirs, moves, changed = _heirs(stored, wanted), {}, False
    for old in stored:
        new = heirs.get(old.number)
        if new is None:
            stored_work.drop_stretch(store, old.number)
            continue
        same_footage = _footage(new) == _footage(old.stretch)
        stored_work.replan_stretch(store, old.number, new, finished=old.finished and same_footage)
        changed |= not same_footage
        if (new.camera, new.start_s) != (old.stretch.camera, old.stretch.start_s):
            moves[old.number] = (new.camera, new.start_s - old.stretch.start_s)
    stored_work.move_records(store, moves)
    names = {old.stretch.camera: heirs[old.number].camera for old in stored if old.number in heirs}
    rename_cameras(store, {old: new for old, new in names.items() if old != new})
    inherited = set(heirs.values())
    for stretch in wanted:
        if stretch not in inherited:
            stored_work.add_stretch(store, stretch)
    if changed or moves or not len(heirs) == len(stored) == len(wanted):
        forget_links(store)


def _heirs(stored: list[StoredStretch], wanted: list[Stretch]) -> dict[int, Stretch]:
    """For each stored stretch, the wanted one that begins with the same footage, if there is one."""
    free = defaultdict(list)
    for stretch in wanted:
        free[stretch.pieces[0].fingerprint].append(stretch)
    heirs = {}
    for old in stored:
        rivals = free[old.stretch.pieces[0].fingerprint]
        if fitting := [new for new in rivals if _carries_on(old.stretch, new)]:
            heirs[old.number] = next((new for new in fitting if new.camera == old.stretch.camera), fitting[0])
            rivals.remove(heirs[old.number])
    return heirs


def _carries_on(old: Stretch, new: Stretch) -> bool:
    (*whole, last), following = _footage(old), _footage(new)
    if len(following) <= len(whole) or following[: len(whole)] != whole:
        return False
    longer = following[len(whole)]
    return (
        longer.until_s >= last.until_s and replace(longer, until_s=last.until_s, runs_to_end=last.runs_to_end) == last
    )


def _footage(stretch: Stretch) -> list[Piece]:
    """Its pieces, wherever their files now are."""
    return [replace(piece, path="") for piece in stretch.pieces]


def _check_nothing_is_left_out(folder: Path, stored: list[StoredStretch], wanted: list[Stretch]) -> None:
    pieces = defaultdict(list)
    for stretch in wanted:
        for piece in stretch.pieces:
            # Where a piece doesn't open its stretch, the file before it covers any part of it that is skipped.
            pieces[piece.fingerprint].append((piece.from_s if piece is stretch.pieces[0] else 0, piece.until_s))
    for old in (piece for each in stored for piece in each.stretch.pieces):
        if not any(from_s <= old.from_s and old.until_s <= until_s for from_s, until_s in pieces[old.fingerprint]):
            raise InputError(
                f"{folder} holds a run of other footage: this command leaves out {old.path} as it was then, "
                "or a part of it. Give --out a new folder."
            )
