"""Times the API and the pages of some runs, such as the demo's and big_store's, while a writer appends to each.

It changes the runs. CPU time is the server's, and for a page the browser's too. The ratio is of the last run's to the
first's.
"""

import argparse
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import Process
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx2
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measure import CROSSCAM
from benchmarks.writer import keep_writing
from pipeline.search.lookalikes import Scope, lookalikes
from pipeline.search.pictures import described, picture_engine
from pipeline.search.spaces import load_spaces
from pipeline.store.browsing import find_sightings
from pipeline.store.folder import reading
from pipeline.units import DAY_S

TRIES, SEARCHES = 5, 40
CALLS = {
    "site": "site",
    "map": "map",
    "alerts": "alerts",
    "events, the first": "events",
    "cameras": "cameras",
    "camera": "camera?name={camera}",
    "camera/picture": "camera/picture?name={camera}",
    "camera/markings": "camera/markings?name={camera}",
    "lines": "lines",
    "zones": "zones",
    "exports": "exports",
    "searches": "searches",
    "sightings": "sightings",
    "journeys": "journeys",
    "journey": "journey?sighting={sighting}",
    "audit": "audit",
    "audit/link": "audit/link",
    "audit/unlinked": "audit/unlinked",
    "audit/count": "audit/count",
    "audit/footage, the first picture": "audit/footage?camera={camera}&from_s={first_s}",
    "routes, at a past time": "routes?at_s={at_s}&limit=5000",
    "volumes, all cameras, a day": "volumes?{day}&limit=5000",
    "volumes, all cameras, a year as one": "volumes?{year}&interval_s=0",
    "peak-hours, all cameras, a day": "peak-hours?{day}",
    "counts, all cameras, a day": "counts?{day}",
    "counts, a camera, a year by the day": "counts?{year}&camera={camera}&interval_s=86400",
    "turns, all cameras, a year as one": "turns?{year}&interval_s=0",
    "travel-times, a route, a day": "travel-times?{day}&{route}",
    "travel-times, a route, a year by the day": "travel-times?{year}&{route}&interval_s=86400",
    "travel-times, all pairs, a day": "travel-times?{day}",
    "usual-times, a day": "usual-times?{day}&{route}",
    "od, a year": "od?{year}",
    "od/matrix, a day": "od/matrix?{day}",
    "od/matrix, a year": "od/matrix?{year}",
    "export/counts, a camera, a day": "export/counts?{day}&camera={camera}",
    "report, a day": "report?{day}",
}
"""A year begins and ends inside a day where it can, so that every level of the totals is read."""
INTO_A_DAY_S = 33_300
STREAMS = ("events", "audit/footage")
ONLY_OF_VIDEO = ("camera/picture", "audit/footage")
PAGES = (
    "network",
    "cameras",
    "camera",
    "routes",
    "route",
    "origins",
    "journeys",
    "journey",
    "search",
    "audit",
    "judge",
    "export",
    "api",
)
VISIT = """(address) => new Promise((painted) => {
    const main = document.querySelector("main");
    const afterNextPaint = () => requestAnimationFrame(() => setTimeout(painted));
    new MutationObserver(() => main.ariaBusy === "false" && afterNextPaint()).observe(main, {attributes: true});
    location.hash = address;
})"""


class Timing(NamedTuple):
    median_ms: float
    slowest_ms: float
    cpu_ms: float
    """The median."""


def timed(processes: list[psutil.Process], act: Callable[[int], object], tries: int = TRIES) -> Timing:
    """One more try comes first, and is not counted."""

    def clocks_ms() -> np.ndarray:
        cpu_s = sum(sum(each.cpu_times()[:4]) for each in processes if each.is_running())
        return 1000 * np.array([time.perf_counter(), cpu_s])

    taken_ms = []
    for number in range(tries + 1):
        began_ms = clocks_ms()
        act(number)
        taken_ms.append(clocks_ms() - began_ms)
    wall_ms, cpu_ms = np.transpose(taken_ms[1:])
    return Timing(median(wall_ms), max(wall_ms), median(cpu_ms))


@contextmanager
def served(run: Path) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    (writer := Process(target=keep_writing, args=(run,))).start()
    with psutil.Popen([CROSSCAM, "serve", run, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            yield httpx2.Client(base_url=url, timeout=120, trust_env=False), server
        finally:
            server.terminate()
            writer.kill()
            writer.join()


def timings(run: Path, client: httpx2.Client, server: psutil.Process) -> Iterator[tuple[str, Timing]]:
    """Of the last whole day, if there is one, and of the busiest route."""
    site = client.get("/api/site").json()
    first_s, midnight_s = site["first_s"], site["last_s"] // DAY_S * DAY_S
    at_s = (midnight_s if midnight_s > first_s else site["last_s"]) - 30
    road = max(client.get("/api/map").json()["roads"], key=lambda road: road["traffic"])
    earlier = {"until_s": max(at_s - 3600, first_s + 120), "limit": 1000}
    ids = [each["id"] for each in client.get("/api/sightings", params=earlier).json()["items"]]
    route = f"source={road['source']}&target={road['target']}"
    year_s = (first_s + INTO_A_DAY_S, at_s - INTO_A_DAY_S) if at_s - first_s > 2 * DAY_S else (first_s, at_s)
    spans = {"day": f"from_s={at_s - DAY_S}&until_s={at_s}", "year": "from_s={}&until_s={}".format(*year_s)}
    camera = road["source"]
    has_video = client.get("/api/audit/count").json() is not None

    for name, template in CALLS.items():
        path = template.format(first_s=first_s, at_s=at_s, camera=camera, sighting=ids[0], route=route, **spans)
        if has_video or not path.startswith(ONLY_OF_VIDEO):
            yield name, timed([server], lambda _, path=path: fetch(client, path))
    for path in ("zones", f"camera/markings?name={camera}"):
        unchanged = client.get(f"/api/{path}").json()
        put = partial(client.put, f"/api/{path}", json=unchanged)
        yield f"PUT {path.partition('?')[0]}", timed([server], lambda _, put=put: put().raise_for_status())
    pair = client.get("/api/journeys").json()["items"][0]["stops"][:2]
    previous, sighting = (stop["sighting"]["id"] for stop in pair)
    verdict = {"previous": previous, "sighting": sighting, "same": None}
    yield "POST audit/link", timed([server], lambda _: client.post("/api/audit/link", json=verdict).raise_for_status())

    def search(number: int) -> None:
        client.post("/api/search/sighting", params={"id": ids[23 * number % len(ids)]}).raise_for_status()

    yield "search by a sighting", timed([server], search, SEARCHES)
    yield "search by a picture", picture_timing(run, ids[0])
    yield from page_timings(f"{client.base_url}", server, f"name={road['source']}&{route}&sighting={ids[0]}", at_s)


def fetch(client: httpx2.Client, path: str) -> None:
    """Of an endless or long stream, only the first line."""
    if path.startswith(STREAMS):
        with client.stream("GET", f"/api/{path}") as response:
            next(response.raise_for_status().iter_lines())
    else:
        client.get(f"/api/{path}").raise_for_status()


def picture_timing(run: Path, sighting_id: str) -> Timing:
    """In this process, as big_store's embeddings are of no network: a stored one stands in for the picture's."""
    with reading(run) as store:
        spaces, engine = load_spaces(store), picture_engine(None)
        stand_in = find_sightings(store, [sighting_id])[sighting_id]

        def search(_: int) -> None:
            described(engine, np.zeros((96, 128, 3), np.uint8))
            lookalikes(store, spaces, stand_in, Scope(), 24)

        return timed([psutil.Process()], search, 3)


def page_timings(url: str, server: psutil.Process, query: str, at_s: float) -> Iterator[tuple[str, Timing]]:
    """From a change of address until the new page has been painted."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/#/api")
        page.wait_for_selector("main[aria-busy=false]")
        working = [server, *(each for each in psutil.Process().children(recursive=True) if "chrom" in each.name())]
        for name in PAGES:

            def visit(number: int, name: str = name) -> None:
                page.evaluate(VISIT, f"#/{name}?{'' if name == 'search' else query}&at={at_s - number}")

            yield f"page {name}", timed(working, visit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    results = []
    for run in parser.parse_args().runs:
        with served(run) as (client, server):
            results.append(dict(timings(run, client, server)))
    print(f"{'ms':42}", *[" median  slowest     CPU |"] * len(results), "ratio")
    for name in results[0]:
        row = [result.get(name, Timing(np.nan, np.nan, np.nan)) for result in results]
        columns = ("{:7.0f} {:8.0f} {:7.0f} |".format(*timing) for timing in row)
        print(f"{name:42}", *columns, f"{row[-1].median_ms / row[0].median_ms:5.1f}")


if __name__ == "__main__":
    main()
