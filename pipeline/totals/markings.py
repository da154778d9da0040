"""The run's markings and zones. They may change at any time, and what is stored is then counted again."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from pipeline.site.markings import Markings
from pipeline.store.settings import get_setting
from pipeline.store.totals import load_note, save_note
from pipeline.totals.catalogue import Label, LabelKind, Recount, load_catalogue, save_catalogue
from workers.errors import InputError

IgnoredAreas = dict[str, list[list[tuple[float, float]]]]
BLANK = Markings()
Drawn = TypeVar("Drawn")


class _SiteFile(NamedTuple):
    markings: dict[str, str]
    """Each camera's, as JSON."""
    zones: dict[str, list[str]]


class RecountingError(InputError):
    """The same request will work later."""


def stored_markings(store: Connection) -> dict[str, Markings]:
    """Of the cameras that have any."""
    return parsed(_texts(store))


def set_markings(store: Connection, changes: Mapping[str, Markings]) -> None:
    """Replace those cameras' markings. It is quick: `update_totals` does the counting, a batch at a time."""
    texts, catalogue = _texts(store), load_catalogue(store)
    before = parsed(texts)
    changes = {camera: drawn for camera, drawn in changes.items() if drawn != before.get(camera, BLANK)}
    if not changes:
        return
    new = {camera: text for camera, text in texts.items() if camera not in changes}
    new |= {camera: drawn.model_dump_json() for camera, drawn in changes.items() if drawn != BLANK}
    added = [label for camera, drawn in changes.items() for label in _added(camera, before.get(camera, BLANK), drawn)]
    moves_journeys = any(
        (drawn.lines, drawn.ignore) != (before.get(camera, BLANK).lines, before.get(camera, BLANK).ignore)
        for camera, drawn in changes.items()
    )
    if catalogue.position:
        link = catalogue.link if moves_journeys else 0
        catalogue.recounts.append(Recount(texts, new, catalogue.position, link, list(map(catalogue.number, added))))
        catalogue.note_deleted(catalogue.deleted)
    save_note(store, "markings", new)
    save_catalogue(store, catalogue)


def is_recounting(store: Connection) -> bool:
    """Whether some totals still go by markings that have since changed."""
    return bool(load_catalogue(store).recounts)


def refuse_while_recounting(store: Connection) -> None:
    """Lines and arms would be half counted."""
    if is_recounting(store):
        raise RecountingError("Markings have changed, and the run is being counted again. Try again when that is done.")


def ignores_other_areas(store: Connection) -> bool:
    """Whether the ignored areas have changed since the links were made."""
    return (load_note(store, "ignored when matched", IgnoredAreas) or {}) != ignored_areas(store)


def awaits_markings(store: Connection) -> bool:
    return is_recounting(store) or (bool(get_setting(store, "matched")) and ignores_other_areas(store))


def stored_zones(store: Connection) -> dict[str, list[str]]:
    return load_note(store, "zones", dict[str, list[str]]) or {}


def set_zones(store: Connection, zones: dict[str, list[str]]) -> None:
    """They take effect at once, for all time. `pipeline.site.markings.Zones` checks them."""
    save_note(store, "zones", zones)


def adopt_site_file(store: Connection, markings: Mapping[str, Markings], zones: dict[str, list[str]]) -> None:
    """Take what has changed in the file since it was last read. What was drawn in the dashboard meanwhile stays."""
    texts_then, zones_then = load_note(store, "site file's markings", _SiteFile) or _SiteFile({}, {})
    then, stored, changes = parsed(texts_then), stored_markings(store), {}
    for camera in then.keys() | markings.keys():
        old, new, now = (each.get(camera, BLANK) for each in (then, markings, stored))
        drawn_areas = [area for area in now.ignore if area not in old.ignore and area not in new.ignore]
        changes[camera] = Markings(
            lines=_merged(old.lines, new.lines, now.lines),
            arms=_merged(old.arms, new.arms, now.arms),
            ignore=now.ignore if old.ignore == new.ignore else new.ignore + drawn_areas,
        )
    set_markings(store, changes)
    if zones != zones_then:
        set_zones(store, zones)
    texts = {camera: drawn.model_dump_json() for camera, drawn in markings.items()}
    save_note(store, "site file's markings", _SiteFile(texts, zones))


def rename_cameras(store: Connection, names: Mapping[str, str]) -> None:
    """Markings and zones follow each camera from its old name to its new one."""
    stored, zones = stored_markings(store), stored_zones(store)
    set_markings(store, dict.fromkeys(names, BLANK) | {new: stored[old] for old, new in names.items() if old in stored})
    set_zones(store, {zone: [names.get(each, each) for each in cameras] for zone, cameras in zones.items()})


def ignored_areas(store: Connection) -> IgnoredAreas:
    """For `pipeline.totals.passes.is_ignored`."""
    return {camera: drawn.ignore for camera, drawn in stored_markings(store).items() if drawn.ignore}


def parsed(texts: Mapping[str, str]) -> dict[str, Markings]:
    return {camera: _parsed(text) for camera, text in texts.items()}


@lru_cache(4096)
def _parsed(text: str) -> Markings:
    return Markings.model_validate_json(text)


def _texts(store: Connection) -> dict[str, str]:
    return load_note(store, "markings", dict[str, str]) or {}


def _merged(old: dict[str, Drawn], new: dict[str, Drawn], now: dict[str, Drawn]) -> dict[str, Drawn]:
    kept = {name: each for name, each in now.items() if name in new or name not in old}
    return kept | {name: each for name, each in new.items() if each != old.get(name)}


def _added(camera: str, old: Markings, new: Markings) -> list[Label]:
    lines = [Label(LabelKind.LINE, name, camera) for name in new.lines if name not in old.lines]
    return lines + [Label(LabelKind.ARM, name, camera) for name in new.arms if name not in old.arms]
