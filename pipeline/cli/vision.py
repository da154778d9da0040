"""The commands that show one stage of the camera worker."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Cores, DecoderOption, DeviceOption, Weights, set_up
from pipeline.site.guests import find_guests
from pipeline.site.paths import existing_source
from workers.devices import Decoder, Device
from workers.errors import InputError

app = typer.Typer()

Images = Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Pictures, or folders of them.")]
Detector = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Another detector: an ONNX file, or a Hugging Face name.")
]
Descriptor = Annotated[str | None, typer.Option(metavar="FILE.onnx", help="Another re-identification network.")]


@app.command()
def detect(
    images: Images,
    min_score: Annotated[float, typer.Option(min=0.01, max=1, help="Leave out boxes below this score.")] = 0.2,
    detector: Detector = None,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Print the vehicles in each picture, as JSON lines."""
    names, guests = _pictures(images), find_guests(detector, None)

    from pipeline.stages.stills import detection_record, print_records

    setup = set_up(cores, weights, device, Decoder.OPENCV, guests)
    print_records(partial(detection_record, min_score=min_score), names, setup)


@app.command()
def embed(
    images: Images,
    descriptor: Descriptor = None,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Print the embedding, pose and keypoints of each picture of one vehicle, as JSON lines."""
    names, guests = _pictures(images), find_guests(None, descriptor)

    from pipeline.stages.stills import description_record, print_records

    print_records(description_record, names, set_up(cores, weights, device, Decoder.OPENCV, guests))


@app.command()
def track(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A file, or a live camera's rtsp:// address.")],
    seconds: Annotated[float | None, typer.Option(min=1, max=86_400, help="Stop after this long.")] = None,
    detector: Detector = None,
    cores: Cores = None,
    weights: Weights = None,
    device: DeviceOption = Device.AUTO,
    decoder: DecoderOption = Decoder.AUTO,
) -> None:
    """Print every vehicle's box in every frame, as MOTChallenge text."""
    if "://" not in video and existing_source(video).is_dir():
        raise InputError(f"{video} is a folder. Give one video, or use `crosscam run`.")
    guests = find_guests(detector, None)

    from pipeline.stages.tracks import mot_lines

    sys.stdout.writelines(mot_lines(video, seconds, set_up(cores, weights, device, decoder, guests)))


def _pictures(sources: list[str]) -> list[str]:
    """Each file as it was typed, and each folder's pictures in the order of their names."""
    for source in sources:
        Path(source).stat()

    from pipeline.pictures import PICTURE_SUFFIXES, files_under

    names = []
    for source in sources:
        found = list(map(str, files_under([Path(source)], PICTURE_SUFFIXES))) if Path(source).is_dir() else [source]
        if not found:
            raise InputError(f"{source} holds no pictures. Give JPEG, PNG, WebP, BMP or TIFF files.")
        names += found
    return names
