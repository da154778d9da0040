"""The commands that make runs."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, DecoderOption, DeviceOption, Out, StartingGraph, Weights, Zone, set_up
from pipeline.cli.serve import Host, Port
from pipeline.site.guests import guests_of
from pipeline.site.paths import existing_source
from pipeline.web.listen import LOOPBACK, PORT, Listen
from workers.devices import Decoder, Device
from workers.errors import InputError

app = typer.Typer()


@app.command()
def demo(
    out: Out = Path("crosscam-demo"),
    no_serve: Annotated[bool, typer.Option("--no-serve", help="Serve no dashboard, and exit when done.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Another number gives other traffic.")] = 0,
    minutes: Annotated[float, typer.Option(min=0.5, max=60, help="How much footage each camera films.")] = 4,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    port: Port = PORT,
    host: Host = LOOPBACK,
) -> None:
    """Film a simulated street with four cameras, follow its vehicles from one to the next, and serve the dashboard."""
    listen = None if no_serve else Listen.from_environment(host, port)

    from pipeline.runs.demo import run_demo, serving_demo

    setup = set_up(cores, weights, device, Decoder.OPENCV)
    with serving_demo(out, listen, weights):
        run_demo(out, seed, minutes * 60, setup)


@app.command()
def run(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Videos, folders of them, streams, or one site.yaml.")
    ],
    out: Out,
    from_time: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Skip to here: 90s, 10m, 07:15 or 2026-03-02T07:15.")
    ] = None,
    until_time: Annotated[str | None, typer.Option("--until", metavar="TIME", help="Stop here.")] = None,
    zone: Zone = None,
    graph: StartingGraph = None,
    annotate: Annotated[bool, typer.Option("--annotate", help="Also write videos that show each sighting.")] = False,
    port: Port = PORT,
    host: Host = LOOPBACK,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    decoder: DecoderOption = Decoder.AUTO,
) -> None:
    """Turn recordings or live streams into journeys. The same command resumes, and reuses what is stored."""
    if not any("://" in source for source in sources):
        for source in sources:
            existing_source(source)

    from pipeline.site.live import live_site
    from pipeline.site.survey import plan_survey

    if live := live_site(sources, zone):
        if from_time or until_time or annotate:
            raise InputError("--from, --until and --annotate are for recordings. Leave them out of a live run.")
        listen = Listen.from_environment(host, port)

        from pipeline.live.standalone import run_standalone
        from pipeline.store.graphs import starting_graphs

        setup = set_up(cores, weights, device, decoder, guests_of(live.site, live.path or Path()))
        run_standalone(live, out, setup, listen, starting_graphs(graph, out))
        return
    survey = plan_survey(sources, zone).between(from_time, until_time)

    from pipeline.runs.recordings import run_recordings
    from pipeline.store.graphs import starting_graph

    setup = set_up(cores, weights, device, decoder, survey.guests)
    run_recordings(survey, out, setup, annotated=annotate, graph=starting_graph(graph, out))
