"""Single facts about a run."""

from typing import Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import Connection, select

from pipeline.store.schema import settings
from topology.hints import Hint

Setting = Literal[
    "origin",
    "timezone",
    "last_position",
    "last_link",
    "matched",
    "consumed",
    "late",
    "hints",
    "without",
    "retention",
    "looks_erased",
    "rows_erased",
]
"""`matched` says how the stored links were made. It is None while they are provisional.
`consumed` is the position in the log of the matcher's snapshot. `late` counts what came too late to link.
Only a live site has a `retention`. `looks_erased` and `rows_erased` are the positions up to which it has erased."""


def get_setting(store: Connection, name: Setting) -> Any:
    return store.scalar(select(settings.c.value).where(settings.c.name == name))


def set_setting(store: Connection, name: Setting, value: object) -> None:
    store.execute(settings.delete().where(settings.c.name == name))
    store.execute(settings.insert().values(name=name, value=value))


def time_zone(store: Connection) -> ZoneInfo:
    return ZoneInfo(get_setting(store, "timezone") or "UTC")


def is_unfinished(store: Connection) -> bool:
    """Whether its links are provisional. A live site, which alone has a retention, never is."""
    return not get_setting(store, "matched") and not get_setting(store, "retention")


def stored_hints(store: Connection) -> list[Hint]:
    return msgspec.convert(get_setting(store, "hints") or [], list[Hint])
