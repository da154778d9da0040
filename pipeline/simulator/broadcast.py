"""`crosscam simulate cameras`: films the demo's street as time passes, and publishes it to an RTSP server."""

import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from itertools import count

from pipeline.simulator import high_street
from workers.errors import InputError
from workers.sources.stream import shown

TRAFFIC_S = 1200.0
"""Then other vehicles take the place of these."""
FFMPEG = (
    "ffmpeg -loglevel quiet -use_wallclock_as_timestamps 1 -probesize 32 -f rawvideo -pix_fmt bgr24 "
    "-video_size {}x{} -framerate {} -i - -c:v libx264 -preset ultrafast -tune zerolatency -threads 1 "
    "-pix_fmt yuv420p -g 10 -f rtsp -rtsp_transport tcp"
).format(*high_street.SIZE, high_street.FPS)


def broadcast(server: str, cameras: list[str], first_seed: int) -> None:
    """For ever. Where drawing can't keep up, frames are left out."""
    if not shutil.which("ffmpeg"):
        raise InputError("Publishing a stream needs ffmpeg. Install it.")
    if unknown := [name for name in cameras if name not in high_street.CAMERAS]:
        raise InputError(f"There is no camera {unknown[0]}. The street has {', '.join(high_street.CAMERAS)}.")
    with ExitStack() as stack, suppress(BrokenPipeError):
        pipes = {}
        for name in cameras or high_street.CAMERAS:
            encoder = subprocess.Popen(
                [*FFMPEG.split(), f"{server.rstrip('/')}/{name}"], stdin=subprocess.PIPE, bufsize=0
            )
            stack.callback(encoder.kill)
            assert encoder.stdin
            pipes[name] = encoder.stdin
        for seed in count(first_seed):
            films, began = high_street.set_up(seed, TRAFFIC_S), time.monotonic()
            while (time_s := time.monotonic() - began) < TRAFFIC_S:
                for name, pipe in pipes.items():
                    pipe.write(high_street.captioned(films[name].frame(time_s)[0], name, time_s).tobytes())
                time.sleep(-(time.monotonic() - began) % (1 / high_street.FPS))
    raise InputError(f"{shown(server)} takes no stream. Check that an RTSP server runs there, and lets us publish.")
