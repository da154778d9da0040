import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from xml.etree import ElementTree

import numpy as np
import pytest

from pipeline.answers.question import Question
from pipeline.exports.ai_city import camera_numbers
from pipeline.exports.formats import FORMATS, Export, Format
from pipeline.exports.tables import Request
from pipeline.exports.writing import export
from pipeline.report.page import report
from pipeline.site.markings import Markings
from pipeline.store.cameras import place_camera
from pipeline.store.folder import reading, writing
from pipeline.store.settings import set_setting
from pipeline.store.stretches import add_stretch
from pipeline.totals.markings import set_markings, set_zones
from tests.conftest import need
from tests.stock import journey, seen, stock, watched
from tests.traffic import EPOCH_S
from tests.videos import write_video
from workers.errors import InputError
from workers.sources.stretch import Stretch

SCRIPT, FORMULA = '<script>"Straße" 1', "=1+1"
TOP, BOTTOM = [(0, 0.3), (1, 0.3)], [(0, 0.7), (1, 0.7)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Thirty vehicles in the first quarter of an hour, and a camera that is down for half of the second."""
    with writing(folder := tmp_path_factory.mktemp("run")) as store:
        set_setting(store, "timezone", "Europe/Berlin")
        set_markings(store, {SCRIPT: Markings(lines={"<b>": TOP}, arms={"<i>": TOP, "south": BOTTOM})})
        set_zones(store, {"<u>": [FORMULA]})
        place_camera(store, SCRIPT, (52.5, 13.4), None)
        place_camera(store, FORMULA, (52.6, 13.5), None)
        journeys = [journey((SCRIPT, at_s), (FORMULA, at_s + 40)) for at_s in range(10, 610, 20)]
        stock(store, [watched(SCRIPT, 0, 1800), watched(FORMULA, 0, 1350)], journeys)
        store.commit()
    return folder


def text(run, what, form=Format.CSV, **request):
    with reading(run) as store:
        return "".join(export(store, what, form, Request(**request)))


def test_csv_for_excel_has_a_byte_order_mark_local_times_and_no_formula(crosscam, run, tmp_path):
    crosscam("export", run, "counts", "--camera", FORMULA, "--from", "08:05", "--to", tmp_path / "counts.csv")
    assert (tmp_path / "counts.csv").read_text("utf-8").splitlines() == [
        "\ufeffstart,end,camera,line,direction,class,vehicles,coverage,in_peak_hour",
        "2026-03-02T08:05:00+01:00,2026-03-02T08:15:00+01:00,'=1+1,,down,car,17,1.0,false",
        "2026-03-02T08:15:00+01:00,2026-03-02T08:30:00+01:00,'=1+1,,down,car,0,0.5,false",
    ]


def test_csv_with_semicolons_has_decimal_commas(run):
    (row,) = csv.DictReader(
        io.StringIO(text(run, Export.TRAVEL_TIMES, Format.CSV_SEMICOLON, direct=True)), delimiter=";"
    )
    assert (row["from"], row["vehicles"], row["coverage"]) == (SCRIPT, "30", "1,0")


def test_geojson_runs_from_camera_to_zone_in_longitude_and_latitude(run):
    (feature,) = json.loads(text(run, Export.OD, Format.GEOJSON))["features"]
    assert feature["geometry"] == {"type": "LineString", "coordinates": [[13.4, 52.5], [13.5, 52.6]]}
    assert [feature["properties"][name] for name in ("origin", "destination", "vehicles")] == [SCRIPT, "<u>", 30]


def test_journeys_and_sightings_are_filtered(run):
    question = Question(EPOCH_S + 60, EPOCH_S + 120, cameras=(SCRIPT,), classes=("car",))
    assert len(text(run, Export.JOURNEYS, question=question).splitlines()) == 1 + 3
    assert len(text(run, Export.SIGHTINGS, Format.JSON_LINES, question=question).splitlines()) == 3


@pytest.mark.parametrize(("what", "form"), [(what, form) for what in Export for form in FORMATS[what]])
def test_empty_run_gives_a_heading_or_says_why_not(tmp_path, what, form):
    with writing(tmp_path):
        pass
    if form in (Format.GEOJSON, Format.SUMO, Format.AI_CITY):
        with pytest.raises(InputError, match=r"location|nothing yet|recordings"):
            text(tmp_path, what, form)
    else:
        assert len(text(tmp_path, what, form).splitlines()) == {Format.JSON: 2, Format.JSON_LINES: 0}.get(form, 1)


def test_a_file_named_json_holds_json(crosscam, run, tmp_path):
    for name in ("counts.json", "counts.jsonl"):
        crosscam("export", run, "counts", "--to", tmp_path / name)
    rows = json.loads((tmp_path / "counts.json").read_bytes())
    assert rows == list(map(json.loads, (tmp_path / "counts.jsonl").read_bytes().splitlines()))
    assert [row["vehicles"] for row in rows if row["camera"] == FORMULA] == [30, 0]


def test_bad_options_are_refused_before_any_output(crosscam, run):
    assert "whole minutes" in crosscam("export", run, "counts", "--interval", "90s", status=2).stderr
    refusal = crosscam("export", run, "travel-times", "--source", "nowhere", status=2)
    assert (refusal.stdout, "no camera or CAMERA/LINE 'nowhere'" in refusal.stderr) == ("", True)


def test_sumo_gets_no_part_of_a_count(run):
    intervals = ElementTree.fromstring(text(run, Export.COUNTS, Format.SUMO))
    assert [(each.get("begin"), len(each)) for each in intervals] == [("28800", 3), ("29700", 2)]


def test_sumo_makes_the_counted_traffic_from_each_export(run, tmp_path):
    need(find_spec("sumo"), "SUMO is not installed")
    import sumo

    def call(*command):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    def vehicles():
        return len(
            [each for each in ElementTree.parse(tmp_path / "out.xml").getroot() if each.tag in ("vehicle", "trip")]
        )

    def save(what, **request):
        (tmp_path / "in.xml").write_text(text(run, what, Format.SUMO, **request), "utf-8")
        return [each.attrib for each in ElementTree.parse(tmp_path / "in.xml").getroot()[0]]

    call(f"{sumo.SUMO_HOME}/bin/netgenerate", "--grid", "--grid.number", "3", "-o", "net.xml")
    zones = save(Export.OD)[0]
    (tmp_path / "zones.xml").write_text(
        f'<tazs><taz id="{zones["from"]}" edges="A0B0"/><taz id="{zones["to"]}" edges="B0C0"/></tazs>', "utf-8"
    )
    call(f"{sumo.SUMO_HOME}/bin/od2trips", "--taz-files", "zones.xml", "--tazrelation-files", "in.xml", "-o", "out.xml")
    assert vehicles() == 30

    (tmp_path / "routes.xml").write_text('<routes><route id="east" edges="A0B0 B0C0"/></routes>')
    sample = (sys.executable, f"{sumo.SUMO_HOME}/tools/routeSampler.py", "-r", "routes.xml", "-o", "out.xml")
    save(Export.COUNTS, sumo_ids={"=1+1/down": "B0C0"})
    call(*sample, "--edgedata-files", "in.xml")
    assert vehicles() == 30

    turn = next(each for each in save(Export.TURNS) if each["count"] != "0")
    save(Export.TURNS, sumo_ids={turn["from"]: "A0B0", turn["to"]: "B0C0"})
    call(*sample, "--turn-files", "in.xml")
    assert vehicles() == 30


def test_ai_city_has_a_box_in_pixels_for_every_frame(tmp_path):
    write_video(tmp_path / "c041.avi", [np.zeros((100, 200, 3), np.uint8)] * 30)
    with writing(tmp_path / "run") as store:
        add_stretch(store, replace(Stretch.of_file(tmp_path / "c041.avi"), start_s=EPOCH_S))
        trail = {"start": EPOCH_S + 1, "path_s": [0, 0.2], "box_sizes": [(0.1, 0.2)] * 2}
        stock(store, [seen("c041", 1.2, [(0.25, 0.5), (0.45, 0.5)], **trail)])
        store.commit()
    lines = text(tmp_path / "run", Export.JOURNEYS, Format.AI_CITY).splitlines()
    assert lines == ["41 1 11 40 30 20 20 -1 -1", "41 1 12 60 30 20 20 -1 -1", "41 1 13 80 30 20 20 -1 -1"]


def test_ai_city_cameras_keep_the_numbers_in_their_names():
    assert camera_numbers(["c041", "c042"]) == {"c041": 41, "c042": 42}
    assert camera_numbers(["east 1", "west 1"]) == {"east 1": 1, "west 1": 2}


def test_report_keeps_names_as_text_and_needs_nothing_else(run):
    with reading(run) as store:
        page = report(store, Question(), "<em>")
    assert page.count("not audited") == 3
    assert all(heading in page for heading in ("Turning counts", "From each camera to the next", "Origins and"))
    assert not any(markup in page for markup in ("<script", "<em>", "<u>", "src=", "href=", "url("))
    assert all(name in page for name in ("&lt;script&gt;", "&lt;b&gt;", "&lt;i&gt;", "&lt;u&gt;"))


def test_footage_that_ends_within_a_minute_is_exported_and_a_recount_holds_exports_back(tmp_path):
    with writing(tmp_path) as store:
        stock(store, [watched("a", 0, 90), seen("a", 30)])
        assert 'entered="1"' in "".join(export(store, Export.COUNTS, Format.SUMO, Request()))
        assert '<div class="value">75%' in report(store, Question(), "")
        set_markings(store, {"a": Markings(lines={"top": TOP})})
        with pytest.raises(InputError, match="counted again"):
            export(store, Export.COUNTS, Format.CSV, Request())


def test_export_replaces_no_file_of_another_kind(crosscam, tmp_path):
    with writing(tmp_path / "run") as store:
        stock(store, [seen("a", 30)])
        store.commit()
    (site := tmp_path / "site.yaml").write_text("cameras:")
    assert "exists" in crosscam.refuses("export", tmp_path / "run", "counts", "--to", site)
    assert site.read_text() == "cameras:"
