"""Each camera's timeline, shown before the work starts, so that a wrong clock or grouping is seen at once."""

from zoneinfo import ZoneInfo

from pipeline.console import console, say
from pipeline.printing.text import duration, moment, table
from pipeline.site.survey import Survey
from pipeline.site.timeline import Clock, Timeline


def print_timelines(survey: Survey) -> None:
    rows = [_row(timeline, survey.zone) for timeline in survey.timelines]
    say(f"Timeline, in {survey.zone}")
    console.print(table(("Camera", ">Files", "From", "Until", ">Footage", ">Gaps", "Clock"), rows, most_rows=None))
    if any(timeline.clock is Clock.ASSUMED for timeline in survey.timelines):
        say("An assumed clock is a guess. Give that camera a `start` in a site file, now or later: see docs/site.md.")
    for note in survey.notes:
        say(note)


def _row(timeline: Timeline, zone: ZoneInfo) -> tuple[str, ...]:
    if not (stretches := timeline.stretches):
        return timeline.camera, "0", "not in this slice"
    files, footage_s = sum(len(each.pieces) for each in stretches), sum(each.duration_s for each in stretches)
    first, last = moment(stretches[0].start_s, zone), moment(stretches[-1].start_s + stretches[-1].duration_s, zone)
    first_day = first.partition(" ")[0]
    last = last.removeprefix(first_day).strip()
    return timeline.camera, str(files), first, last, duration(footage_s), str(len(stretches) - 1), timeline.clock
