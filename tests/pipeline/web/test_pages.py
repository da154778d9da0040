import base64
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from pipeline.store.database import open_store
from tests.dashboard import CAMERAS, FORMULA, SCRIPT, SLASHED, fill, report_state, served, wait_for_recount
from workers.camera.status import State

SIGHTING = f"7@{FORMULA}"
LISTS = ["network", "cameras", "routes", "origins", "journeys", "search", "audit", "export", "api"]
LISTS += [f"judge?task={task}" for task in ("link", "unlinked", "count")]
ITEMS = [
    *(f"camera?{urlencode({'name': name})}" for name in CAMERAS),
    f"route?{urlencode({'source': SCRIPT, 'target': SLASHED})}",
    *(f"{name}?{urlencode({'sighting': SIGHTING})}" for name in ("journey", "search")),
]


@contextmanager
def opened(page, store, address="network", **options):
    with served(store, **options) as client:
        visit(page, client, address)
        yield client
        page.goto("about:blank")


def visit(page, client, address):
    page.evaluate("document.querySelector('main')?.removeAttribute('aria-busy')")
    page.goto(f"{client.base_url}/#/{address}")
    page.wait_for_selector("main[aria-busy=false]")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def on_picture(page, x, y):
    box = page.locator(".stage").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*on_picture(page, *start))
    page.mouse.down()
    page.mouse.move(*on_picture(page, *end), steps=3)
    page.mouse.up()


@pytest.mark.parametrize(("store", "addresses"), [("blank", LISTS), ("filled", LISTS + ITEMS)], ids=["empty", "full"])
def test_every_page_shows_wide_and_narrow_with_names_as_text(page, request, store, addresses):
    with opened(page, request.getfixturevalue(store), addresses[-1]) as client:
        for address in addresses:
            visit(page, client, address)
            assert page.locator("h1").count() == 1, address
            assert page.locator("script").count() == 1
            assert (
                not {"undefined", "null", "NaN", "false", "[object"} & set(page.inner_text("h1, main").split())
                or address == "api"
            )
            for width in (360, 1360):
                page.set_viewport_size({"width": width, "height": 820})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, address


def test_an_open_page_fills_as_another_writer_stores_and_warns_of_a_camera(page, blank):
    with opened(page, blank), closing(open_store(blank.folder)) as writer:
        expect(page.get_by_text("No cameras yet")).to_be_visible()
        fill(writer)
        expect(page.locator(".node text")).to_have_text(sorted(CAMERAS))
        expect(page.get_by_text(f"{SCRIPT} → {FORMULA} is slow")).to_be_visible()
        report_state(writer, SCRIPT, State.FROZEN)
        expect(page.get_by_text(f"{SCRIPT} is frozen")).to_be_visible()
        expect(page.locator("aside .state")).to_have_text("Live")


def test_a_camera_that_has_been_down_from_the_start_has_its_pages(page, blank):
    report_state(blank, SCRIPT, State.DOWN)
    with opened(page, blank, "cameras") as client:
        expect(page.locator(".tile")).to_contain_text("DownNo counts")
        for address, words in ((ITEMS[0], "No counts"), ("route?source=<script>&target=<script>", "No vehicle went")):
            visit(page, client, address)
            expect(page.get_by_text(words)).to_be_visible()


def test_the_map_goes_back_in_the_sites_own_time_and_leads_to_a_route(page, filled):
    with opened(page, filled):
        expect(page.locator(".road.bad")).to_have_count(2)
        page.get_by_label("Time", exact=True).fill("1772435400")
        expect(page.locator(".road.good")).to_have_count(4)
        expect(page.locator(".map-bar strong")).to_have_text("12:40")
        page.locator(".list a", has_text=f"{SCRIPT} → {FORMULA}").click()
        expect(page.locator(".figure", has_text="Sample size").locator("dd").first).to_have_text("136")
        page.locator(".chart .target").first.hover()
        expect(page.locator(".tip").first).to_contain_text("85th percentile")


def test_markings_that_are_drawn_with_the_mouse_change_the_counts(page, filled):
    with opened(page, filled, ITEMS[0]) as client:
        press(page, "Line")
        drag(page, (0.2, 0.5), (0.4, 0.5))
        expect(page.get_by_label("Name")).to_be_focused()
        drag(page, (0.4, 0.5), (0.8, 0.5))
        page.get_by_label("Name").fill("<b>gate</b>")
        page.get_by_label("Direction").first.fill("south")
        for height in (0.2, 0.8):
            press(page, "Arm")
            drag(page, (0.2, height), (0.8, height))
        press(page, "Ignore")
        for corner in ((0.05, 0.05), (0.15, 0.05), (0.15, 0.3), (0.05, 0.05)):
            page.mouse.click(*on_picture(page, *corner))
        press(page, "Save")
        expect(page.locator("tr", has_text="<b>gate</b>: south").locator(".total")).to_have_text("136")
        expect(page.locator(".card", has_text="Turning counts").locator("tbody tr").first.locator("td")).to_have_text(
            ["0", "136", "136"]
        )
        wait_for_recount(client)
        drawn = client.get("/api/camera/markings", params={"name": SCRIPT}).json()
    assert drawn["lines"]["<b>gate</b>"]["points"] == [pytest.approx([x, 0.5], abs=0.01) for x in (0.2, 0.8)]
    assert (list(drawn["arms"]), list(map(len, drawn["ignore"]))) == (["Arm 1", "Arm 2"], [3])


def test_zones_join_rows_of_the_origin_destination_table(page, filled):
    with opened(page, filled, "origins"):
        page.get_by_text("Zones", exact=True).click()
        for camera in (SCRIPT, FORMULA):
            page.locator(".zones").get_by_label(camera).fill("west")
        press(page, "Save the zones")
        expect(page.locator(".matrix tbody th")).to_have_text([SLASHED, "west"])


def test_a_journey_leads_to_a_search_which_is_logged(page, filled):
    with opened(page, filled, ITEMS[-2]) as client:
        expect(page.locator(".strip .vehicle strong")).to_have_text(list(CAMERAS))
        expect(page.locator(".reasons")).to_have_count(2)
        page.get_by_role("link", name="Search for this vehicle").click()
        expect(page.locator(".matches .badge.good")).to_have_count(2)
        page.locator(".matches button", has_text=SLASHED).first.click()
        expect(page.locator(".strip .vehicle strong")).to_have_text([FORMULA, SLASHED])
        assert [each["query"] for each in client.get("/api/searches").json()["items"]] == [f"sighting {SIGHTING}"]


def test_judgements_by_key_give_an_estimate_and_can_be_taken_back(page, filled):
    with opened(page, filled, "judge?task=link"):
        for judged, key in enumerate("yyuyy", 1):
            page.keyboard.press(key)
            expect(page.get_by_text(f"{judged} judged so far")).to_be_visible()
        last = page.inner_text(".lineup")
        press(page, "Back")
        expect(page.locator(".lineup")).not_to_have_text(last, use_inner_text=True)
        page.keyboard.press("n")
        expect(page.locator(".lineup")).to_have_text(last, use_inner_text=True)
        page.get_by_role("link", name="See the results").click()
        expect(page.locator(".estimate")).to_have_text(["75.0%", "Not audited", "Not audited"])


def test_downloads_are_what_the_command_writes(page, filled, crosscam, tmp_path):
    crosscam("export", filled.folder, "counts", "--to", tmp_path / "counts.csv")
    with opened(page, filled, "export"):
        with page.expect_download() as counts:
            page.get_by_role("link", name="CSV", exact=True).first.click()
        assert counts.value.path().read_bytes() == (tmp_path / "counts.csv").read_bytes()
        assert b",'=1+1," in counts.value.path().read_bytes()
        with page.expect_download() as report:
            page.get_by_role("link", name="Download the report").click()
        assert "&lt;script&gt;" in report.value.path().read_text()


def test_a_recording_is_counted_and_searched_by_picture(page, crosscam, footage, tmp_path):
    crosscam("run", *sorted((footage / "whole").iterdir()), "--out", tmp_path / "run")
    with closing(open_store(tmp_path / "run")) as store, opened(page, store, "cameras") as client:
        expect(page.locator(".picture img")).to_have_count(2)
        visit(page, client, "network")
        expect(page.get_by_text("No route has a usual time")).to_be_visible()
        visit(page, client, "judge?task=count")
        expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 480)
        for key in ("p", "Space", "Space", "Space", "Backspace"):
            page.keyboard.press(key)
        expect(page.get_by_label("Vehicles")).to_have_value("2")
        expect(page.locator(".with-side span.number")).not_to_have_text("00:00:00")
        press(page, "That is my count")
        expect(page.get_by_text("1 judged so far")).to_be_visible()

        seen = client.get("/api/sightings", params={"limit": 12}).json()["items"][-1]
        (tmp_path / "car.jpg").write_bytes(base64.b64decode(seen["thumbnail"]))
        visit(page, client, "search")
        page.locator("input[type=file]").set_input_files(tmp_path / "car.jpg")
        expect(page.get_by_text("These look most like it")).to_be_visible()
        assert page.locator(".gallery img").first.get_attribute("src").endswith(seen["thumbnail"])
    assert seen["id"] in crosscam("search", tmp_path / "run", "--picture", tmp_path / "car.jpg", "--limit", 1).stdout


def test_another_page_in_the_browser_reads_and_changes_nothing(page, filled, tmp_path):
    (tmp_path / "index.html").write_text("<p>Another page</p>")
    other = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=other.serve_forever, daemon=True).start()
    attempts = """async ([base, sighting]) => {
        const image = Object.assign(new Image(), {src: `${base}/api/camera/picture?name=%3Cscript%3E`});
        const frame = Object.assign(document.createElement("iframe"), {src: base});
        await new Promise((loaded) => (frame.onload = loaded, document.body.append(frame)));
        await Promise.allSettled([fetch(`${base}/api/search/sighting?${sighting}`, {method: "POST", mode: "no-cors"})]);
        const put = {method: "PUT", body: '{"zone": []}', headers: {"Content-Type": "application/json"}};
        const tries = [fetch(`${base}/api/site`), fetch(`${base}/api/zones`, put), image.decode()];
        return (await Promise.allSettled(tries)).map((each) => each.status);
    }"""
    with served(filled) as client, other:
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate(attempts, [str(client.base_url), urlencode({"id": SIGHTING})]) == ["rejected"] * 3
        assert not page.frames[1].locator("nav").count()
        assert (client.get("/api/searches").json()["items"], client.get("/api/zones").json()) == ([], {})
        other.shutdown()
    page.problems.clear()


def test_a_token_opens_the_pages_and_names_the_searcher(browser, filled):
    token = "t" * 20
    with (
        served(filled, token) as client,
        browser.new_context(http_credentials={"username": "ann", "password": token}) as context,
    ):
        (page := context.new_page()).goto(f"{client.base_url}/#/{ITEMS[-2]}")
        page.get_by_role("link", name="Search for this vehicle").click()
        expect(page.locator(".matches")).to_be_visible()
        assert client.get("/api/searches", auth=("", token)).json()["items"][0]["who"] == "ann at 127.0.0.1"
