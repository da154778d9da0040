import io
import json
from xml.etree import ElementTree

import msgspec
import networkx as nx
import pytest

from pipeline.printing.graph import read_network
from pipeline.report.network import draw
from pipeline.runs.matching import match_in_two_passes
from pipeline.store import log
from pipeline.store.database import open_store
from pipeline.store.folder import writing
from tests.traffic import corridor, two_way, with_clock
from topology.hints import Place

AWKWARD = "<script>&[red]\x1b"


def run_of(folder, sightings, hints=()):
    with writing(folder) as store:
        log.append(store, sightings)
        match_in_two_passes(store, list(hints), quiet=True)
    return folder


def labels(svg):
    texts = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return {text.text: complex(float(text.get("x")), float(text.get("y"))) for text in texts}


def drawn(folder):
    draw(read_network(open_store(folder)), file := io.StringIO())
    return labels(file.getvalue())


def test_graph_is_printed_drawn_and_given_to_networkx_with_names_as_text(crosscam, tmp_path):
    run = run_of(tmp_path / "run", with_clock(two_way(("a", "b", AWKWARD), vehicles=200, duration_s=900), "b", 10))
    printed = crosscam("graph", run).stdout
    assert all(words in printed for words in ("+10 s", "3 cameras and 4 routes", "<script>&[red]\\x1b"))
    assert {"a", "<script>&[red]\\x1b", "39 s"} <= labels((run / "graph.svg").read_text("utf-8")).keys()
    network = nx.node_link_graph(json.loads(crosscam("graph", run, "--json").stdout), edges="edges")
    assert nx.shortest_path(network, "a", AWKWARD) == ["a", "b", AWKWARD]
    assert "ends in .svg" in crosscam.refuses("graph", run, "--to", run / "crosscam.sqlite")


def test_cameras_with_locations_are_drawn_as_a_map_with_north_up(tmp_path):
    places = [Place("a", 51.5, 0), Place("b", 51.503, 0), Place("c", 51.503, 0.005)]
    at = drawn(run_of(tmp_path, corridor(), places))
    assert [(way / abs(way)) for way in (at["b"] - at["a"], at["c"] - at["b"])] == pytest.approx([-1j, 1], abs=0.01)


@pytest.mark.parametrize("embedding", [None, b"\0\x3c"])
def test_run_with_nothing_to_learn_from_is_still_drawn(tmp_path, embedding):
    sightings = [msgspec.structs.replace(each, embedding=embedding) for each in corridor(vehicles=2)]
    assert ("a" in drawn(run_of(tmp_path, sightings))) == bool(embedding)
