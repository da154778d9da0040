"""`crosscam demo`: films a simulated street in short files, and runs on them as they come, as on any recordings."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from pipeline.console import progress_bars, results, say
from pipeline.evaluation.truth import score
from pipeline.runs.annotated import annotate
from pipeline.runs.matching import match_in_two_passes
from pipeline.runs.recordings import adopt
from pipeline.runs.stills import still_engine, take_stills
from pipeline.runs.summary import print_summary
from pipeline.runs.watching import watch
from pipeline.simulator import high_street
from pipeline.simulator.film import Film
from pipeline.site.survey import Survey, plan_survey
from pipeline.store import log
from pipeline.store.database import open_store
from pipeline.store.folder import claim, writing
from pipeline.store.journeys import count_journeys, journey_rows
from pipeline.web.app import create_app
from pipeline.web.listen import Listen
from pipeline.web.server import serving
from topology.arrays import Floats
from workers.rig import Setup, start

BEGINS = datetime(2026, 3, 2, 7, tzinfo=UTC)
FILE_S = 30.0


@contextmanager
def serving_demo(folder: Path, listen: Listen | None, weights: Path | None) -> Iterator[None]:
    """The dashboard is served while the block runs, and after that until Ctrl-C."""
    if listen is None:
        yield
        return
    with closing(open_store(folder, create=True)) as store, serving(create_app(store, listen, weights), listen) as url:
        say(f"Watch the dashboard fill at {url}")
        yield
        say(f"The dashboard is at {url} until you press Ctrl-C.")
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


def run_demo(folder: Path, seed: int, duration_s: float, setup: Setup) -> None:
    began = time.monotonic()
    with writing(folder) as store:
        claim(store, folder, f"the demo ({duration_s:g} s, seed {seed}) seen by {setup.weights}")
        store.commit()
        say("This street is SIMULATED. Its videos go through the same networks and matcher as yours would.")
        say("crosscam is told nothing of where the four cameras are, or of which vehicle is which.")
        say(str(start(setup)))
        films = high_street.set_up(seed, duration_s)
        spans_s = list(pairwise([*np.arange(0, duration_s - 1, FILE_S).tolist(), duration_s]))
        # After a stop, the run already holds the earlier files, and may not be given fewer.
        filmed = sum(all(_truth_path(folder, camera, from_s).exists() for camera in films) for from_s, _ in spans_s)
        with progress_bars() as bars, ThreadPoolExecutor(setup.cores) as pool:
            bar = bars.add_task(
                "Filming and watching", total=duration_s, completed=int(min(filmed * FILE_S, duration_s))
            )
            on_frame = partial(bars.advance, bar, 1 / high_street.FPS / len(films))
            for span_s in spans_s[min(filmed, len(spans_s) - 1) :]:
                list(pool.map(partial(_film, folder, span_s, on_frame), films, films.values()))
                survey = _follow(store, folder, setup)
                if span_s != spans_s[-1]:
                    say(f"[{time.monotonic() - began:3.0f} s] {span_s[1]:.0f} s filmed: {_news(store)}")
                    # Even a read holds the writer's turn, and the dashboard may need it meanwhile.
                    store.commit()
        annotate(store, folder, survey, setup.cores)
        print_summary(store, folder, [])
        _print_score(store, {camera: _truth(folder, camera, spans_s) for camera in films})


def _film(folder: Path, span_s: tuple[float, float], on_frame: Callable[[], None], camera: str, film: Film) -> None:
    """The truth is written last, and marks the video as whole."""
    video = folder / "videos" / camera / f"{BEGINS + timedelta(seconds=span_s[0]):%Y-%m-%d_%H-%M-%S}.mp4"
    truth = _truth_path(folder, camera, span_s[0])
    if not truth.exists():
        video.parent.mkdir(parents=True, exist_ok=True)
        truth.parent.mkdir(exist_ok=True)
        np.save(truth.with_suffix(".partial.npy"), high_street.record(film, video, camera, span_s, on_frame))
        truth.with_suffix(".partial.npy").replace(truth)


def _follow(store: Connection, folder: Path, setup: Setup) -> Survey:
    survey = plan_survey([str(folder / "videos")], None)
    adopt(store, folder, survey)
    take_stills(store, survey, still_engine(setup), setup.cores)
    watch(store, setup, [], quiet=True)
    match_in_two_passes(store, [], quiet=True)
    return survey


def _news(store: Connection) -> str:
    journeys = [list(rows) for _, rows in groupby(journey_rows(store), key=lambda row: row.journey)]
    news = f"{log.count_sightings(store)} sightings"
    if not count_journeys(store):
        return f"{news}; still learning the routes"
    longest = max(reversed(journeys), key=len)
    stops = " > ".join(f"{row.camera} {datetime.fromtimestamp(row.end, UTC):%H:%M:%S}" for row in longest)
    return f"{news}, {count_journeys(store)} provisional journeys, such as a {longest[0].vehicle_class}: {stops}"


def _truth_path(folder: Path, camera: str, from_s: float) -> Path:
    return folder / "truth" / f"{camera}-{from_s:04.0f}.npy"


def _truth(folder: Path, camera: str, spans_s: list[tuple[float, float]]) -> Floats:
    truth = np.concatenate([np.load(_truth_path(folder, camera, from_s)) for from_s, _ in spans_s])
    truth[:, 0] += BEGINS.timestamp()
    return truth


def _print_score(store: Connection, truths: dict[str, Floats]) -> None:
    sightings = [sighting for page in log.in_time_order(store) for sighting in page]
    scored = score(truths, sightings, {row.sighting: row.journey for row in journey_rows(store)})
    results.print(
        f"Against the simulation's truth: IDF1 {100 * scored.idf1:.1f} across cameras, "
        f"{scored.right_links} of {scored.links} links right, {scored.sightings} sightings of {scored.passes} passes.",
        soft_wrap=True,
    )
