"""What the routes share: pages, and the kinds of parameter."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from topology.sighting import LATEST_S
from workers.errors import InputError

Item = TypeVar("Item")
MAX_LIMIT, MAX_OFFSET = 5000, 100_000
_NO_NUL = r"^[^\x00]*$"

Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items to give.")]
Cursor = Annotated[str | None, Query(max_length=600, pattern=_NO_NUL, description="The last page's `next`.")]
Name = Annotated[str, Query(min_length=1, max_length=500, pattern=_NO_NUL)]
Text = Annotated[str, Field(max_length=500, pattern=_NO_NUL)]
Moment = Annotated[float, Query(ge=0, le=LATEST_S, description="Unix seconds.")]


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Page(Model, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Give it as `cursor` for the next page. It is null on the last.")


def page_of(items: Iterable[Item], cursor: str | None, limit: int) -> Page[Item]:
    """The pages before it are made again and passed over, so a whole long table is better had as an export."""
    first = counted_cursor(cursor or "0")
    if first > MAX_OFFSET:
        raise InputError(f"A table has pages for {MAX_OFFSET:,} rows. Ask for less time, or fetch /api/export/WHAT.")
    found = list(islice(items, first, first + limit + 1))
    return Page(items=found[:limit], next=str(first + limit) if len(found) > limit else None)


def counted_cursor(cursor: str) -> int:
    if not cursor.isdecimal() or len(cursor) > 9:
        raise bad_cursor()
    return int(cursor)


def bad_cursor() -> InputError:
    return InputError("That is not a cursor. Give the `next` of the page before.")
