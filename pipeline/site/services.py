"""The site file's sections that only a live site has. docs/live.md and docs/kafka.md describe them for users."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pipeline.site.section import Section
from pipeline.units import DAY_S, HOUR_S

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class Retention(Section):
    looks_hours: Annotated[float, Field(ge=1, le=1e6)] = 72
    """Of thumbnails, embeddings, samples and cameras' pictures."""
    journeys_days: Annotated[float, Field(ge=1, le=1e5)] = 30

    @property
    def looks_s(self) -> float:
        return min(self.looks_hours * HOUR_S, self.journeys_s)

    @property
    def journeys_s(self) -> float:
        return self.journeys_days * DAY_S

    def __str__(self) -> str:
        return (
            f"Thumbnails and embeddings are erased after {self.looks_s / HOUR_S:g} hours, "
            f"and single journeys after {self.journeys_days:g} days. Totals stay."
        )


class Topics(Section):
    sightings: TopicName = "crosscam.sightings"
    journeys: TopicName = "crosscam.journeys"
    dead_letters: TopicName = "crosscam.dead-letters"
    cameras: TopicName = "crosscam.cameras"

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if len(set(names := dict(self).values())) < len(names):
            raise ValueError("each needs a topic of its own")
        return self


class Groups(Section):
    """By default each is named after the topic that it reads, so two sites on one Kafka never meet."""

    workers: str | None = None
    matchers: str | None = None


class Tls(Section):
    ca: str | None = None
    certificate: str | None = None
    key: str | None = None
    key_password: str | None = Field(default=None, repr=False)


class Sasl(Section):
    mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(lambda name: str(name).upper())
    ]
    username: str
    password: str = Field(repr=False)


class Kafka(Section):
    servers: Annotated[
        list[str],
        BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
        Field(min_length=1),
    ]
    topics: Topics = Topics()
    groups: Groups = Groups()
    tls: Tls | bool | None = None
    """By default it is on if there is a password to protect."""
    sasl: Sasl | None = None
    spool_mb: Annotated[float, Field(ge=0)] = 1000
