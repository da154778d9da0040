"""What the user draws on each camera's picture, and the zones that group cameras. docs/answers.md describes them."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

UNASSIGNED = "unassigned"
MOST_OF_A_KIND, MOST_POINTS = 32, 64


def _checked(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if not all(-1 <= fraction <= 2 for point in points for fraction in point):
        raise ValueError("a point must be fractions of the picture's width and height, like [0.5, 0.25], not pixels")
    if len(set(points)) < min(len(points), 3):
        raise ValueError("its points must differ")
    return points


Title = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
CameraName = Annotated[str, Field(min_length=1, max_length=1000)]
Point = tuple[float, float]
"""Fractions of the picture's width and height, from the top left."""
Area = Annotated[list[Point], Field(min_length=3, max_length=MOST_POINTS), AfterValidator(_checked)]
Arm = Annotated[list[Point], Field(min_length=2, max_length=MOST_POINTS), AfterValidator(_checked)]
"""An area, or a line across the arm, which stands for all that lies beyond it."""


class _Marking(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Line(_Marking):
    """A counting line."""

    points: Annotated[list[Point], Field(min_length=2, max_length=2), AfterValidator(_checked)]
    directions: tuple[Title, Title] | None = None
    """Seen from the first point towards the second: the names for crossing to the right, and to the left."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_points(cls, fields: object) -> object:
        return {"points": fields} if isinstance(fields, list) else fields

    @model_validator(mode="after")
    def _check_directions(self) -> Self:
        if self.directions and self.directions[0] == self.directions[1]:
            raise ValueError("its two `directions` must differ")
        return self

    def direction_names(self) -> tuple[str, str]:
        """Unless they are given, they say which way that is in the picture."""
        (from_x, from_y), (to_x, to_y) = self.points
        if self.directions:
            return self.directions
        if abs(to_x - from_x) >= abs(to_y - from_y):
            return ("down", "up") if to_x > from_x else ("up", "down")
        return ("left", "right") if to_y > from_y else ("right", "left")


class Markings(_Marking):
    """One camera's."""

    lines: dict[Title, Line] = Field(default={}, max_length=MOST_OF_A_KIND)
    arms: dict[Title, Arm] = Field(default={}, max_length=MOST_OF_A_KIND)
    ignore: list[Area] = Field(default=[], max_length=MOST_OF_A_KIND)

    @model_validator(mode="after")
    def _check_arms(self) -> Self:
        if UNASSIGNED in self.arms:
            raise ValueError(f"an arm can't be called `{UNASSIGNED}`, which stands for no arm")
        return self


def _each_camera_once(zones: dict[str, list[str]]) -> dict[str, list[str]]:
    zone_of: dict[str, str] = {}
    for zone, cameras in zones.items():
        for camera in cameras:
            if zone_of.setdefault(camera, zone) != zone:
                raise ValueError(f"the camera {camera!r} is in two zones, and may be in only one")
    return zones


Zones = Annotated[dict[Title, list[CameraName]], Field(max_length=5000), AfterValidator(_each_camera_once)]
"""Each zone's cameras."""
