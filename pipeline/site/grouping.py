"""Works out which recordings are one camera's, when there is no site file to say so."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise

from pipeline.site.folders import place_of
from pipeline.site.recordings import Recording
from pipeline.site.stamps import NameStamp
from pipeline.site.timeline import SLACK_S

_NUMBERED = re.compile(r"(?P<head>.*?)[-_ .(]*(?P<number>\d+)\)?")
_CAMERA_WORD = re.compile(r"(?:^|[^a-z])(?:c|cam|camera|ch|channel)$", re.IGNORECASE)
_PART_WORD = re.compile(r"(?:part|clip|seg|segment|chunk|file)$", re.IGNORECASE)
MIN_COUNTER_DIGITS = 3


@dataclass(frozen=True, slots=True)
class _Group:
    names: tuple[str, ...]
    """From the most general to the most particular. The camera takes as few of the last as make it unique."""
    recordings: list[Recording]


def group_cameras(loose: list[Recording], in_folders: list[Recording]) -> dict[str, list[Recording]]:
    """A folder is one camera, unless its files' names tell of several. So is a loose file with no time in its name."""
    groups = [_Group((*each.path.parent.parts, each.path.stem), [each]) for each in loose if not each.name_stamp]
    groups += _by_place([each for each in loose if each.name_stamp], are_loose=True)
    groups += _by_place(in_folders, are_loose=False)
    return dict(sorted(zip(_unique_names(groups), (group.recordings for group in groups), strict=True)))


def _by_place(recordings: list[Recording], *, are_loose: bool) -> Iterator[_Group]:
    places = {folder: place_of(folder) for folder in {each.path.parent for each in recordings}}
    by_place = defaultdict(list)
    for recording in recordings:
        by_place[places[recording.path.parent]].append(recording)
    for place, files in by_place.items():
        labelled = _by_label(files)
        for label, members in labelled.items():
            needs_label = label and (are_loose or len(labelled) > 1)
            yield _Group((*place.parts, label) if needs_label else place.parts, members)


def _by_label(recordings: list[Recording]) -> dict[str, list[Recording]]:
    families = defaultdict(list)
    for recording in recordings:
        families[_without_counter(recording)].append(recording)
    labelled = defaultdict(list)
    for family, members in families.items():
        # No camera films two things at once, so then the numbers were cameras after all.
        apart = _simultaneous(members)
        for recording in members:
            labelled[recording.label if apart else family].append(recording)
    return labelled


def _without_counter(recording: Recording) -> str:
    if recording.name_stamp:
        return _without_numbering(recording.name_stamp)
    numbered = _NUMBERED.fullmatch(recording.label)
    if not numbered or _CAMERA_WORD.search(head := numbered["head"]):
        return recording.label
    counts = not head or len(numbered["number"]) >= MIN_COUNTER_DIGITS or _PART_WORD.search(head)
    return head if counts else recording.label


def _without_numbering(stamp: NameStamp) -> str:
    """The time already orders these files, so a number is more often a place: junction101, site_12."""
    before, after = stamp.before, re.sub(rf"^\d{{{MIN_COUNTER_DIGITS},}}[-_ .]*", "", stamp.after)
    numbered = re.fullmatch(r"(?P<head>.+)[-_ .](?P<number>\d+)", before)
    if numbered and not _CAMERA_WORD.search(head := numbered["head"]):
        is_second_number, is_padded = head[-1].isdigit(), re.fullmatch(r"0\d{3,}", numbered["number"])
        before = head if is_second_number or is_padded else before
    return f"{before}_{after}".strip("_")


def _simultaneous(recordings: list[Recording]) -> bool:
    spans = sorted(
        (each.name_stamp.moment.timestamp(), each.facts.duration_s, each.label)
        for each in recordings
        if each.name_stamp
    )
    return any(
        label != next_label and next_s < start_s + duration_s - SLACK_S
        for (start_s, duration_s, label), (next_s, _, next_label) in pairwise(spans)
    )


def _unique_names(groups: list[_Group]) -> list[str]:
    last = Counter(group.names[-1] for group in groups)
    names = ["/".join(group.names[-1 if last[group.names[-1]] == 1 else -2 :]) for group in groups]
    taken: dict[str, None] = {}
    for name in names:
        numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
        taken[next(each for each in numbered if each not in taken)] = None
    return list(taken)
