"""The site file. docs/site.md describes it for users."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from pipeline.site.markings import Markings, Zones
from pipeline.site.paths import SITE_SUFFIXES
from pipeline.site.section import Section
from pipeline.site.services import Kafka, Retention
from topology.hints import Hint, KnownRoute, Place
from topology.travel_time import MAX_TRAVEL_S
from workers.errors import InputError

MAX_SITE_BYTES = 2_000_000
MAX_DISTRICTS = 1000


def _with_time_of_day(text: object) -> object:
    """Pydantic alone would take 0700 for a Unix time, and a bare date for midnight."""
    if isinstance(text, str) and not ("-" in text[:5] and ":" in text):
        raise ValueError("write a date and a time, like 2026-03-02 07:00:00")
    return text


class Camera(Section, Markings):
    source: str
    start: Annotated[datetime, BeforeValidator(_with_time_of_day), Field(gt=datetime(1971, 1, 1))] | None = None  # noqa: DTZ001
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
    if path.stat().st_size > MAX_SITE_BYTES:
        raise InputError(f"{path} is larger than a site file may be ({MAX_SITE_BYTES:,} bytes).")
    try:
        # The base loader leaves every value as text, so a camera may be called `no` or `007`.
        return Site.model_validate(YAML(typ="base", pure=True).load(path.read_bytes()) or {})
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0].replace("'\\t' that cannot start any token", "tab")
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1}: {problem}. Check its YAML and its indentation."
        ) from None
    except YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a site file.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {'; '.join(map(_explain, error.errors()[:5]))}. See docs/site.md.") from None


def _explain(error: ErrorDetails) -> str:
    where = ".".join(map(str, error["loc"]))
    plain = {
        "missing": "is missing",
        "extra_forbidden": "is not a setting; check its spelling and indentation",
        "model_type": "must hold settings, as `name: value` lines",
        "dict_type": "must hold one `name:` entry for each camera",
        "tuple_type": "must be two numbers, like [51.5, -0.14]",
        "zoneinfo_str": "must be a time zone's name, like Europe/London",
    }.get(error["type"])
    message = error["msg"].removeprefix("Value error, ")
    if plain:
        return f"`{where}` {plain}" if where else f"it {plain}"
    return f"`{where}`: {message}" if where else message
