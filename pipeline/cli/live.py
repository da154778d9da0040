"""The commands of a live site, beside `run` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, DecoderOption, DeviceOption, StartingGraph, Weights, set_up
from pipeline.cli.serve import Host, Port
from pipeline.console import say
from pipeline.web.listen import LOOPBACK, Listen
from workers.devices import Decoder, Device
from workers.errors import InputError

app = typer.Typer()

WORKER_PORT, MATCHER_PORT = 8001, 8002
SiteFile = Annotated[Path, typer.Argument(metavar="SITE.yaml", dir_okay=False, help="The site file.")]


@app.command()
def check(
    site_file: SiteFile,
    to: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Save each camera's snapshot here.")] = Path(
        "crosscam-snapshots"
    ),
) -> None:
    """Open each of a site's cameras and servers, and say what is wrong."""
    from pipeline.live.check.site import check_site
    from pipeline.printing.text import counted
    from pipeline.site.file import read_site
    from pipeline.site.guests import guests_of
    from workers.rig import start

    site = read_site(site_file)
    rig = start(set_up(None, None, Device.CPU, Decoder.OPENCV, guests_of(site, site_file)))
    if faults := check_site(site, site_file.parent, to, rig.engine):
        raise InputError(f"{site_file} has {counted(faults, 'fault')}. Mend each line that begins with FAULT.")
    say("All is well.")


@app.command()
def worker(
    site_file: SiteFile,
    spool: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Keep records here while Kafka is out.")
    ] = None,
    port: Port = WORKER_PORT,
    host: Host = LOOPBACK,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    decoder: DecoderOption = Decoder.AUTO,
) -> None:
    """Watch a share of a site's cameras, and send the sightings to Kafka."""
    listen = Listen.from_environment(host, port, metrics_only=True)

    from pipeline.live.worker import run_worker
    from pipeline.site.guests import guests_of
    from pipeline.site.live import LiveSite

    live = LiveSite.from_file(site_file)
    run_worker(live, set_up(cores, weights, device, decoder, guests_of(live.site, site_file)), listen, spool)


@app.command()
def matcher(
    site_file: SiteFile,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Store in this folder, if the site file names no `store`.")
    ] = None,
    graph: StartingGraph = None,
    port: Port = MATCHER_PORT,
    host: Host = LOOPBACK,
) -> None:
    """Store and link the sightings in a site's Kafka, or stand by for the matcher that does."""
    listen = Listen.from_environment(host, port, metrics_only=True)

    from pipeline.cores import claim_cores, collect_seldom
    from pipeline.live.matcher import run_matcher
    from pipeline.site.live import LiveSite
    from pipeline.store.graphs import starting_graphs

    live = LiveSite.from_file(site_file)
    place = live.site.store or out
    if not place or (live.site.store and out):
        raise InputError(f"A matcher needs one store. Give --out, or `store` in {site_file}, and not both.")
    claim_cores()
    collect_seldom()
    run_matcher(live, place, listen, starting_graphs(graph, out or site_file))


def simulate_cameras(
    server: Annotated[str, typer.Argument(metavar="URL", help="An RTSP server, like rtsp://127.0.0.1:8554.")],
    cameras: Annotated[
        list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera. It may be repeated.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another number gives other traffic.")] = 0,
) -> None:
    """Publish the demo's street live, as URL/west-end, library, market and station. It needs ffmpeg."""
    from pipeline.cores import claim_cores
    from pipeline.simulator.broadcast import broadcast
    from pipeline.site.addresses import address

    claim_cores()
    broadcast(address(server), cameras or [], seed)
