"""Each camera's timeline, shown before the work starts, so that a wrong clock or grouping is seen at once."""

from pipeline.console import console, say
from pipeline.printing.text import duration, moment, table
from pipeline.site.survey import Survey


def print_timelines(survey: Survey) -> None:
    rows: list[tuple[str, ...]] = []
    for timeline in survey.timelines:
        stretches = timeline.stretches
        if not stretches:
            rows.append((timeline.camera, "0", "not in this slice"))
            continue
        files, footage_s = sum(len(each.pieces) for each in stretches), sum(each.duration_s for each in stretches)
        first, last = (
            moment(at, survey.zone) for at in (stretches[0].start_s, stretches[-1].start_s + stretches[-1].duration_s)
        )
        last = last.removeprefix(first.partition(" ")[0]).strip()
        rows.append(
            (timeline.camera, str(files), first, last, duration(footage_s), str(len(stretches) - 1), timeline.clock)
        )
    say(f"Timeline, in {survey.zone}")
    console.print(table(("Camera", ">Files", "From", "Until", ">Footage", ">Gaps", "Clock"), rows, most_rows=None))
    for note in survey.notes:
        say(note)
