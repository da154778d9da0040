"""Which of another detector's classes are vehicles."""

from collections.abc import Mapping

from workers.boxes import CLASSES

COCO_CLASSES = 80
COCO_VEHICLES = {2: "car", 3: "motorcycle", 5: "bus", 7: "truck"}
PEOPLE = {"person", "people", "pedestrian"}


def vehicles_among(names: Mapping[int, str]) -> dict[int, str]:
    """Of a detector of everything, road vehicles. Of one that was made for traffic, all but people."""
    names = {number: "motorcycle" if name == "motorbike" else name for number, name in names.items()}
    if len(names) >= COCO_CLASSES and "car" in map(str.lower, names.values()):
        return {number: name.lower() for number, name in names.items() if name.lower() in CLASSES}
    return {number: name for number, name in names.items() if name.lower() not in PEOPLE}
