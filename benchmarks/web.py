"""Times the API and the pages of some runs, such as the demo's and big_store's, while a writer appends to each.

It changes the runs. Each figure is the median of several tries. The ratio is of the last run to the first.
"""

import argparse
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Process
from pathlib import Path
from statistics import median
from uuid import uuid4

import httpx2
import numpy as np
import psutil
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from sqlalchemy import select

from benchmarks.measure import CROSSCAM, measure
from pipeline.answers.question import DAY_S
from pipeline.answers.totals import update_totals
from pipeline.search.lookalikes import Scope, described, lookalikes, picture_engine
from pipeline.search.spaces import load_spaces
from pipeline.store import log, schema
from pipeline.store.browsing import find_sightings, links_into
from pipeline.store.database import open_store
from pipeline.store.journeys import add_links
from topology.sighting import Heartbeat

TRIES, SEARCHES = 7, 40
WRITTEN_PER_S, WRITTEN = 40, 20_000

Timing = tuple[float, float, float]
"""In milliseconds: the median, the slowest, and the server's mean CPU time."""


def keep_writing(run: Path) -> None:
    """The run's latest sightings come again with their links, as if later: ten times as fast as big_store's came."""
    opened = open_store(run)
    while True:
        with opened.reading() as store:
            query = select(schema.sightings.c.record).order_by(schema.sightings.c.end.desc()).limit(WRITTEN)
            latest = list(map(log.decode_sighting, store.scalars(query)))[::-1]
            links = links_into(store, [each.id for each in latest])
        ids, shift_s = {each.id: uuid4().hex for each in latest}, latest[-1].end - latest[0].end
        for at in range(0, len(latest), WRITTEN_PER_S):
            batch = latest[at : at + WRITTEN_PER_S]
            later = [
                replace(each, id=ids[each.id], start=each.start + shift_s, end=each.end + shift_s) for each in batch
            ]
            linked = [links[each.id] for each in batch if each.id in links and links[each.id].journey in ids]
            with opened.editing() as store:
                log.append(store, [*later, *(Heartbeat(each.camera, each.start, each.end) for each in later)])
                add_links(store, [(ids[one], ids[other], ids[first], *rest) for one, other, first, *rest in linked])
                update_totals(store)
            time.sleep(1)


@contextmanager
def served(run: Path) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    writer = Process(target=keep_writing, args=(run,))
    with psutil.Popen([CROSSCAM, "serve", run, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            writer.start()
            yield httpx2.Client(base_url=url, timeout=120, trust_env=False), server
        finally:
            server.terminate()
            writer.kill()


def timed(server: psutil.Process, act: Callable[[int], object], tries: int = TRIES) -> Timing:
    """One more try comes first, and is not counted."""
    act(tries)
    cpu_s, taken_ms = sum(server.cpu_times()[:2]), []
    for number in range(tries):
        began = time.perf_counter()
        act(number)
        taken_ms.append(1000 * (time.perf_counter() - began))
    return median(taken_ms), max(taken_ms), 1000 * (sum(server.cpu_times()[:2]) - cpu_s) / tries


def timings(run: Path) -> Iterator[tuple[str, Timing]]:
    with served(run) as (client, server), sync_playwright() as playwright:
        site = client.get("/api/site").json()
        # The end of the last whole day, if there is one.
        at_s = (
            midnight_s if (midnight_s := site["last_s"] // DAY_S * DAY_S) > site["first_s"] else site["last_s"]
        ) - 30
        road = max(client.get("/api/map").json()["roads"], key=lambda road: road["traffic"])
        seen = client.get(
            "/api/sightings", params={"until_s": max(at_s - 3600, site["first_s"] + 120), "limit": 1000}
        ).json()["items"]
        seen, camera, route = (
            seen[:: max(len(seen) // (SEARCHES + 1), 1)],
            road["source"],
            f"source={road['source']}&target={road['target']}",
        )
        day, year = f"from_s={at_s - DAY_S}&until_s={at_s}", f"from_s={site['first_s']}&until_s={at_s}"
        calls = {
            **{
                name: name
                for name in (
                    "site",
                    "map",
                    "alerts",
                    "cameras",
                    "sightings",
                    "journeys",
                    "audit",
                    "audit/link",
                    "audit/unlinked",
                )
            },
            "routes, at a past time": f"routes?at_s={at_s}&limit=5000",
            "volumes, all cameras, a day": f"volumes?{day}&limit=5000",
            "counts, all cameras, a day": f"counts?{day}",
            "counts, a camera, a year by the day": f"counts?{year}&camera={camera}&interval_s=86400",
            "travel-times, a route, a day": f"travel-times?{day}&{route}",
            "travel-times, a route, a year by the day": f"travel-times?{year}&{route}&interval_s=86400",
            "travel-times, all pairs, a day": f"travel-times?{day}",
            "usual-times, a day": f"usual-times?{day}&{route}",
            "od/matrix, a day": f"od/matrix?{day}",
            "od/matrix, a year": f"od/matrix?{year}",
        }
        for name, path in calls.items():
            yield name, timed(server, lambda _, path=path: client.get(f"/api/{path}").raise_for_status())

        def by_sighting(number: int) -> None:
            client.post("/api/search/sighting", params={"id": seen[number % len(seen)]["id"]}).raise_for_status()

        yield "search by a sighting", timed(server, by_sighting, SEARCHES)
        yield "search by a picture", picture_timing(run, seen[0]["id"])
        yield "crosscam search", (*[1000 * measure(CROSSCAM, "search", run, seen[0]["id"]).seconds] * 2, 0)

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{client.base_url}/#/api")
        page.wait_for_selector("main[aria-busy=false]")
        pages = [
            "network?",
            "cameras?",
            f"camera?name={camera}&",
            "routes?",
            f"route?{route}&",
            "origins?",
            "journeys?",
        ]
        for address in [*pages, f"journey?sighting={seen[0]['id']}&", "search?", "audit?", "export?"]:
            yield (
                f"page {address.partition('?')[0]}",
                timed(server, lambda number, address=address: page.evaluate(VISIT, f"#/{address}at={at_s - number}")),
            )


VISIT = """(address) => new Promise((painted) => {
    const main = document.querySelector("main");
    const afterNextPaint = () => requestAnimationFrame(() => setTimeout(painted));
    new MutationObserver(() => main.ariaBusy === "false" && afterNextPaint()).observe(main, {attributes: true});
    location.hash = address;
})"""


def picture_timing(run: Path, sighting_id: str) -> Timing:
    """In this process, as big_store's embeddings are of no network: a stored one stands in for the picture's."""
    with open_store(run).reading() as store:
        spaces, engine, picture = load_spaces(store), picture_engine(None), np.zeros((96, 128, 3), np.uint8)
        stand_in = find_sightings(store, [sighting_id])[sighting_id]
        return timed(
            psutil.Process(), lambda _: (described(engine, picture), lookalikes(store, spaces, stand_in, Scope(), 24))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    results = [dict(timings(run)) for run in parser.parse_args().runs]
    print(f"{'ms':42}", *[" median  slowest  server CPU |"] * len(results), "ratio")
    for name in results[0]:
        columns = ("{:7.0f} {:8.0f} {:11.0f} |".format(*result[name]) for result in results)
        print(f"{name:42}", *columns, f"{results[-1][name][0] / results[0][name][0]:5.1f}")


if __name__ == "__main__":
    main()
