import csv
import io
import re

import msgspec
import numpy as np
import pytest

from pipeline.runs import matching
from pipeline.runs.replay import Replay, replay_sightings
from pipeline.runs.sighting_file import read_sightings
from pipeline.store.graphs import starting_graph
from tests.traffic import corridor, shifted, two_way, vehicle_of, with_clock
from topology.journey import REASONS
from topology.learning.network import network_of
from workers.snapshots import snapshot


@pytest.fixture
def lines():
    return msgspec.json.Encoder().encode_lines(corridor()).decode().splitlines()


def save(path, lines, encoding="utf-8", newline="\n"):
    path.write_text("\n".join(lines) + "\n", encoding, newline=newline)
    return path


@pytest.mark.parametrize("options", [(), ("--live",), ("--speed", 2000)])
def test_replay_finds_the_journeys(crosscam, lines, tmp_path, options):
    summary = crosscam("replay", save(tmp_path / "in.jsonl", lines), "--out", tmp_path / "run", *options).stdout
    rows = list(csv.DictReader(io.StringIO(crosscam("export", tmp_path / "run", "journeys").stdout)))
    linked = [row for row in rows if row["confidence"]]
    assert (len(rows), "unknown" in summary) == (360, True)
    assert sum(vehicle_of(row["journey"]) == vehicle_of(row["sighting"]) for row in linked) > max(
        215, 0.97 * len(linked)
    )


def test_order_repeats_blank_lines_and_windows_line_ends_change_nothing(crosscam, lines, tmp_path):
    crosscam("replay", save(tmp_path / "clean.jsonl", lines), "--out", tmp_path / "clean")
    untidy = save(tmp_path / "untidy.jsonl", [*lines[::-1], "", *lines[-100:]], "utf-8-sig", "\r\n")
    assert "100 lines repeat" in crosscam("replay", untidy, "--out", tmp_path / "untidy").stdout
    assert crosscam.results(tmp_path / "untidy") == crosscam.results(tmp_path / "clean")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"v": 1, "id": "x"}', "missing required field `camera`"),
        ("a,b", "malformed"),
        ("x" * 2_000_000, "longer than"),
    ],
    ids=["incomplete", "not json", "huge"],
)
def test_bad_line_is_named_and_the_mended_file_can_use_the_same_folder(crosscam, lines, tmp_path, line, cause):
    path = save(tmp_path / "in.jsonl", [*lines[:9], line, *lines[9:]])
    message = crosscam.refuses("replay", path, "--out", tmp_path / "run")
    assert "line 10" in message
    assert cause in message
    assert "360 sightings" in crosscam("replay", save(path, lines), "--out", tmp_path / "run").stdout


def test_other_file_is_never_mixed_in(crosscam, lines, tmp_path):
    crosscam("replay", save(tmp_path / "in.jsonl", lines[:50]), "--out", tmp_path / "run")
    assert "holds a run of" in crosscam.refuses("replay", save(tmp_path / "in.jsonl", lines), "--out", tmp_path / "run")
    assert len(crosscam.results(tmp_path / "run")[0].splitlines()) == 50


def test_stopped_live_replay_carries_on_from_its_snapshot(crosscam, lines, tmp_path, monkeypatch):
    path, paced = save(tmp_path / "in.jsonl", lines), []
    replay_sightings(read_sightings(path), tmp_path / "unbroken", Replay(speed=1e9, live=True))

    def stop_once(_, event_s):
        paced.append(event_s)
        if len(paced) == 250:
            raise KeyboardInterrupt
        return 0

    monkeypatch.setattr(matching, "SNAPSHOT_EVERY_S", -1)
    monkeypatch.setattr("workers.snapshots.MAX_SHARE", 1e9)
    monkeypatch.setattr(matching.Tempo, "time_until", stop_once)
    with pytest.raises(KeyboardInterrupt):
        replay_sightings(read_sightings(path), tmp_path / "stopped", Replay(speed=1e9, live=True))
    replay_sightings(read_sightings(path), tmp_path / "stopped", Replay(speed=1e9, live=True))
    assert len(paced) == len(lines) + 1
    assert crosscam.results(tmp_path / "stopped") == crosscam.results(tmp_path / "unbroken")


def test_every_link_says_why(crosscam, lines, tmp_path):
    crosscam("replay", save(tmp_path / "in.jsonl", lines), "--out", tmp_path / "run")
    rows = list(csv.DictReader(io.StringIO(crosscam("export", tmp_path / "run", "journeys").stdout)))
    reasons = np.array([[float(row[name]) for name in REASONS] for row in rows if row["confidence"]])
    assert np.median(reasons[:, 0]) > 5 > np.median(reasons[:, 2]) / 2 > 0
    assert reasons.sum(1).min() > -0.3
    assert all(not row[name] for row in rows if not row["confidence"] for name in REASONS)


def test_graph_of_another_run_links_vehicles_that_are_too_few_to_learn_from(crosscam, lines, tmp_path):
    few = msgspec.json.Encoder().encode_lines(corridor(vehicles=3, duration_s=60)).decode().splitlines()
    crosscam("replay", save(tmp_path / "monday.jsonl", lines), "--out", tmp_path / "monday")
    again = ("replay", save(tmp_path / "few.jsonl", few), "--out", tmp_path / "few", "--live")
    assert "and 0 journeys" in crosscam(*again).stdout
    assert "and 3 journeys" in crosscam(*again, "--graph", tmp_path / "monday").stdout
    assert "is not a run" in crosscam.refuses(*again, "--graph", tmp_path)
    assert "the run that is being made" in crosscam.refuses(*again, "--graph", tmp_path / "monday" / ".." / "few")


@pytest.fixture
def replayed(tmp_path, capsys):
    """Gives what was printed, and the graph."""

    def run(name, sightings, **options):
        replay_sightings(sightings, tmp_path / name, Replay(**options))
        return " ".join("".join(capsys.readouterr()).split()), starting_graph(tmp_path / name, tmp_path)

    return run


def test_starting_graph_with_no_routes_is_said_to_be_of_no_use(replayed):
    printed, graph = replayed("one", corridor()[:1])
    assert "1 sighting, and" in printed
    assert "has no routes" in replayed("run", corridor(), graph=graph)[0]


def test_summary_says_when_embeddings_are_missing(replayed):
    bare = [msgspec.structs.replace(each, embedding=None) for each in corridor()]
    assert "missing from 360 sightings" in replayed("run", bare)[0]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("ahead_s", "words"), [(1e8, "1,157 days after"), (-1e8, "1,157 days before")])
def test_clock_that_is_years_off_is_named_and_changes_nothing_else(replayed, ahead_s, words, live):
    sightings = with_clock(corridor(cameras="abcz"), "z", ahead_s)
    printed, graph = replayed("all", sightings, live=live)
    sound_printed, sound_graph = replayed("sound", [each for each in sightings if each.camera != "z"], live=live)
    assert f"clock of z: its sightings begin {words}" in printed
    assert "clock of" not in sound_printed
    assert snapshot(graph) == snapshot(sound_graph)


def test_summary_counts_what_came_too_late(replayed):
    backlog = [shifted(each, -3600) for each in corridor(vehicles=5, cameras="a", prefix="old")]
    assert "5 sightings came too late" in replayed("run", corridor() + backlog, live=True)[0]


def test_summary_and_graph_verify_the_same_times(replayed):
    printed, graph = replayed("run", with_clock(two_way(vehicles=200, duration_s=900), "b", 10))
    routes = network_of(graph).edges(data=True)
    verified = {(source, target): route["median_s"] for source, target, route in routes if route["verified"]}
    assert len(verified) == 4
    found = re.findall(r"(\w) (\w) \d+ ([\d.]+) s verified", printed)
    assert {(source, target): float(time_s) for source, target, time_s in found} == pytest.approx(verified, abs=0.5)
