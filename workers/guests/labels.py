"""Which of another detector's classes are vehicles."""

import re
from collections.abc import Mapping

from workers.boxes import CLASSES

COCO_CLASSES = 80
COCO_VEHICLES = {2: "car", 3: "motorcycle", 5: "bus", 7: "truck"}
NOT_VEHICLES = re.compile(r"person|people|pedestrian|rider|sign|light|plate|cone|barrier|animal|background")


def vehicles_among(names: Mapping[int, str]) -> dict[int, str]:
    """Of a detector of everything, road vehicles. Of one made for traffic, all but people and street furniture."""
    names = {number: "motorcycle" if name == "motorbike" else name for number, name in names.items()}
    if len(names) >= COCO_CLASSES and "car" in map(str.lower, names.values()):
        return {number: name.lower() for number, name in names.items() if name.lower() in CLASSES}
    return {number: name for number, name in names.items() if not _is_other(name)}


def _is_other(name: str) -> bool:
    """By its last word, as a "light truck" is a vehicle and a "traffic light" is not."""
    return bool(NOT_VEHICLES.fullmatch(re.split(r"[\W_]+", name.lower().strip("_"))[-1].removesuffix("s")))
