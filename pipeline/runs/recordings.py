"""`crosscam run` on recordings."""

import time
from pathlib import Path

from sqlalchemy import Connection

from pipeline.runs.annotated import annotate, remove_annotated
from pipeline.runs.matching import is_final, match_in_two_passes, set_start
from pipeline.runs.reuse import reconcile
from pipeline.runs.stills import still_engine, take_stills
from pipeline.runs.summary import print_speed, print_summary
from pipeline.runs.timelines import print_timelines
from pipeline.runs.watching import watch
from pipeline.site.survey import Survey
from pipeline.store.folder import claim, writing
from pipeline.store.settings import set_setting
from pipeline.store.stretches import stored_stretches
from pipeline.totals.markings import adopt_site_file
from workers.matcher import Graph
from workers.rig import Setup


def run_recordings(survey: Survey, folder: Path, setup: Setup, *, annotated: bool, graph: Graph | None = None) -> None:
    # A network that turns out not to work must not tie the folder to itself.
    engine = still_engine(setup)
    with writing(folder) as store:
        claim(store, folder, f"recordings seen by {setup.weights}")
        set_start(store, graph)
        adopt(store, folder, survey)
        print_timelines(survey)
        take_stills(store, survey, engine, setup.cores)
        began = time.monotonic()
        effort = watch(store, setup, survey.hints)
        match_in_two_passes(store, survey.hints)
        elapsed_s = time.monotonic() - began
        if annotated:
            annotate(store, folder, survey, setup.cores)
        print_summary(store, folder, survey.notes)
        print_speed(effort, elapsed_s)


def adopt(store: Connection, folder: Path, survey: Survey) -> None:
    cameras = {each.stretch.camera for each in stored_stretches(store)}
    reconcile(store, folder, survey.stretches)
    adopt_site_file(store, survey.markings, survey.zones)
    if not is_final(store, survey.hints):
        # Their journey numbers are about to go out of date.
        remove_annotated(folder, cameras)
    set_setting(store, "timezone", survey.zone.key)
    store.commit()
