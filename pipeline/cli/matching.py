"""The commands that match stored sightings, and show what was learned from them."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli import veri
from pipeline.cli.options import Cores, DeviceOption, StartingGraph, Weights, Zone
from pipeline.cli.serve import Run
from pipeline.console import say
from topology.parts import Part
from workers.devices import Device
from workers.errors import InputError

app = typer.Typer()


@app.command()
def replay(
    sightings: Annotated[Path, typer.Argument(metavar="INPUT", help="Sightings as JSON lines, or a VeRi-776 folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The folder that holds everything about the run.")
    ] = None,
    to_kafka: Annotated[
        Path | None,
        typer.Option(metavar="SITE.yaml", dir_okay=False, help="Publish to that site's Kafka, and make no run."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Make one pass in the file's order, as a live site would.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(min=0.01, metavar="X", help="Play live, at this many times real time.")
    ] = None,
    zone: Zone = None,
    graph: StartingGraph = None,
    without: Annotated[
        list[Part] | None, typer.Option(help="Leave out a part of the matcher, to measure what it is worth.")
    ] = None,
    split: veri.ReplayedSplit = None,
    embeddings: veri.EmbeddingsFile = None,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Find the journeys in a file of sightings, from crosscam or from any other detector, or in VeRi-776."""
    if to_kafka:
        if out or zone or graph or without or sightings.is_dir():
            raise InputError("--to-kafka takes a file of sightings, and no other option than --speed.")
        from pipeline.live.replay import publish_replay
        from pipeline.site.live import LiveSite

        publish_replay(sightings, LiveSite.from_file(to_kafka), speed)
        return
    if not out:
        raise InputError("Give --out a folder for the run.")
    if (split or embeddings or weights) and not sightings.is_dir():
        raise InputError(f"--split, --embeddings and --weights are for a VeRi-776 folder, and {sightings} is not one.")

    from pipeline.runs.sighting_file import read_sightings

    from_file = None if sightings.is_dir() else read_sightings(sightings)

    from pipeline.cores import claim_cores, collect_seldom
    from pipeline.runs.replay import Replay, replay_sightings
    from pipeline.store.graphs import starting_graph

    claim_cores()
    collect_seldom()
    options = Replay(zone, live or speed is not None, speed, starting_graph(graph, out), without or ())
    if from_file:
        replay_sightings(from_file, out, options)
    else:
        veri.replay_veri(sightings, out, options, split, veri.Seeing(embeddings, weights, cores, device))


@app.command()
def graph(
    run: Run,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", dir_okay=False, help="Draw it here, not in RUN/graph.svg.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print networkx's node-link JSON, and draw only with --to.")
    ] = False,
) -> None:
    """Print and draw the camera graph that a run has learned: routes, travel times and clocks."""
    from pipeline.exports.writing import save
    from pipeline.printing.graph import print_graph, print_json, read_network
    from pipeline.report.network import draw
    from pipeline.store.database import open_store
    from pipeline.store.layout import DRAWING_FILE

    if to and (to.suffix.lower() != ".svg" or not to.parent.is_dir()):
        raise InputError(f"{to} can't hold the drawing. Give --to a name that ends in .svg, in a folder that exists.")
    with closing(open_store(run)) as store:
        network = read_network(store)
    (print_json if as_json else print_graph)(network)
    if to or not as_json:
        save(to := to or (store.folder or Path()) / DRAWING_FILE, "utf-8", partial(draw, network))
        say(f"Drew {to}")
