"""The site file. docs/site.md describes it for users."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from pipeline.site.addresses import may_hold_password
from pipeline.site.markings import Markings, Zones
from pipeline.site.paths import SITE_SUFFIXES
from pipeline.site.section import Section
from pipeline.site.services import Kafka, Retention
from pipeline.site.yaml_file import read_yaml
from topology.graph.travel_time import MAX_TRAVEL_S
from topology.hints import Hint, KnownRoute, Place
from workers.errors import InputError

MAX_DISTRICTS, MAX_SOURCE_CHARACTERS = 1000, 4096
FIRST_YEAR = 1971
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt_]| +)(\d\d?):(.+)")
_SETTING = re.compile(r"[a-z_]+")
"""What a misspelt setting looks like. Anything else may be a piece of a password."""
_FLOW_HINT = "put a space after each colon, and quotes round a value that has a comma"


def _as_iso(text: object) -> object:
    """Pydantic alone would take 0700 for a Unix time, and a bare date for midnight."""
    if not isinstance(text, str):
        return text
    if not (found := _YEAR_FIRST.fullmatch(text)):
        raise ValueError("write a date and a time, year first, like 2026-03-02 07:00:00")
    year, month, day, hour, rest = found.groups()
    if int(year) < FIRST_YEAR:
        raise ValueError(f"give a year from {FIRST_YEAR} on")
    return f"{year}-{month:0>2}-{day:0>2} {hour:0>2}:{rest.replace(' ', '')}"


class Camera(Section, Markings):
    source: Annotated[str, Field(max_length=MAX_SOURCE_CHARACTERS)]
    start: Annotated[datetime, BeforeValidator(_as_iso)] | None = None
    location: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = None
    bearing: Annotated[float, Field(ge=-360, le=360)] | None = None
    district: Annotated[int, Field(ge=0, lt=MAX_DISTRICTS)] = 0


class KnownLink(Section):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    seconds: tuple[float, float] = (0, MAX_TRAVEL_S)


class Site(Section):
    timezone: ZoneInfo = ZoneInfo("UTC")
    cameras: dict[Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")], Camera] = {}
    links: list[KnownLink] = []
    zones: Zones = {}
    detector: str | None = None
    descriptor: str | None = None
    store: str | None = Field(default=None, repr=False)
    kafka: Kafka | None = None
    retention: Retention = Retention()
    keep_samples: bool = False

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        if not self.cameras and not self.kafka:
            raise ValueError("`cameras` is missing or empty")
        for link in self.links:
            if unknown := [name for name in (link.source, link.target) if name not in self.cameras]:
                raise ValueError(f"a link names the camera {unknown[0]!r}, which is not under `cameras`")
            if not 0 <= link.seconds[0] < link.seconds[1] <= MAX_TRAVEL_S:
                raise ValueError(f"a link's `seconds` must be [least, most], between 0 and {MAX_TRAVEL_S:.0f}")
        if unknown := [name for cameras in self.zones.values() for name in cameras if name not in self.cameras]:
            raise ValueError(f"a zone names the camera {unknown[0]!r}, which is not under `cameras`")
        return self

    def markings(self) -> dict[str, Markings]:
        return {
            name: Markings(lines=each.lines, arms=each.arms, ignore=each.ignore) for name, each in self.cameras.items()
        }

    @property
    def districts(self) -> int:
        return 1 + max((camera.district for camera in self.cameras.values()), default=0)

    def hints(self) -> list[Hint]:
        places = [Place(name, *each.location, each.bearing) for name, each in self.cameras.items() if each.location]
        return [*(KnownRoute(link.source, link.target, *link.seconds) for link in self.links), *places]


def site_file_among(sources: list[str]) -> Path | None:
    paths = [Path(each) for each in sources if Path(each).suffix.lower() in SITE_SUFFIXES and "://" not in each]
    if paths and len(sources) > 1:
        raise InputError(f"{paths[0]} is a site file, so give it alone, and list the other sources in it.")
    return paths[0] if paths else None


def read_site(path: Path) -> Site:
    """No message quotes a value, as one may hold a camera's password."""
    try:
        return Site.model_validate(read_yaml(path) or {})
    except ValidationError as error:
        raise InputError(f"{path}: {'; '.join(map(_explain, error.errors()[:5]))}. See docs/site.md.") from None


def _explain(error: ErrorDetails) -> str:
    names = [str(each) for each in error["loc"]]
    if error["type"] == "extra_forbidden" and not _SETTING.fullmatch(names[-1]):
        where = ".".join(map(_shown, names[:-1])) or "it"
        return f"`{where}` holds something that is not a setting; {_FLOW_HINT}"
    where = ".".join(map(_shown, names))
    plain = {
        "missing": "is missing",
        "extra_forbidden": "is not a setting; check its spelling and indentation",
        "model_type": "must hold settings, as `name: value` lines",
        "dict_type": "must hold `name: value` lines",
        "list_type": "must be a list, like [a, b]",
        "tuple_type": "must be two values, like [51.5, -0.14]",
        "float_parsing": "must be a number, like 51.5",
        "zoneinfo_str": "must be a time zone's name, like Europe/London",
    }.get(error["type"])
    message = error["msg"].removeprefix("Value error, ")
    if plain:
        return f"`{where}` {plain}" if where else f"it {plain}"
    return f"`{where}`: {message}" if where else message


def _shown(name: str) -> str:
    return "(an address)" if may_hold_password(name) else name
