"""Eight simulated 1080p H.264 videos of a busy street, with their truth. Needs ffmpeg."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Streets
from pipeline.simulator.viewpoint import Light, Viewpoint
from workers.sources.capture import open_packets

SIZE, FPS, DURATION_S = (1920, 1080), 30, 60
STREETS, PER_LANE_HOUR = Streets(columns=3, rows=1, lanes=3), 440
VIEWPOINTS = (
    Viewpoint((-62, -9, 10), (-40, 0, 0), 58),
    Viewpoint((58, 10, 10), (36, 0, 0), 56),
    Viewpoint((44, -10, 11), (66, -1, 0), 60),
    Viewpoint((152, 3, 12), (128, 1, 0), 58),
    Viewpoint((142, -10, 9), (163, 0, 0), 54),
    Viewpoint((262, 9, 12), (238, 0, 0), 52),
    Viewpoint((122, -13, 13), (103, 2, 0), 70),
    Viewpoint((-24, 13, 12), (-2, -2, 0), 66),
)
# Grain keeps the encoder at its bit rate, as a real sensor's does.
ENCODING = "-vf format=yuv420p,noise=c0s=4:c0f=t -c:v libx264 -preset veryfast -b:v 4M -maxrate 5M -bufsize 8M -g 60"


def make_videos(folder: Path, seed: int) -> list[Path]:
    """Each has its truth beside it, as .npy. Videos that are already there are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"cam{number}.mp4" for number in range(1, len(VIEWPOINTS) + 1)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(film_video, Town.build(STREETS, seed, DURATION_S, PER_LANE_HOUR)), paths, VIEWPOINTS))
    return paths


def film_video(
    town: Town, path: Path, viewpoint: Viewpoint, size: tuple[int, int] = SIZE, duration_s: int = DURATION_S
) -> None:
    if path.with_suffix(".npy").exists():
        return
    film, truth = Film(town, viewpoint, Light(), size, oversampling=1), []
    source = f"-v error -y -f rawvideo -pix_fmt bgr24 -s {size[0]}x{size[1]} -r {FPS} -i -"
    with subprocess.Popen(["ffmpeg", *source.split(), *ENCODING.split(), path], stdin=subprocess.PIPE) as encoder:
        for frame in range(duration_s * FPS):
            picture, appearances = film.frame(frame / FPS)
            encoder.stdin.write(picture.data)
            truth += film.truth(frame / FPS, appearances)
    np.save(path.with_suffix(".npy"), np.array(truth))


def lengthen(path: Path, times: int, folder: Path) -> Path:
    """Repeats an H.264 video without encoding it again."""
    folder.mkdir(exist_ok=True)
    source, packets = open_packets(str(path)), []
    while source.grab():
        facts = (round(source.get(name)) for name in (cv2.CAP_PROP_LRF_HAS_KEY_FRAME, cv2.CAP_PROP_PTS))
        packets.append((source.retrieve()[1], *facts))
    size = [int(source.get(name)) for name in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)]
    codec = cv2.VideoWriter.fourcc(*"avc1")
    options = [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1]
    writer = cv2.VideoWriter(
        str(folder / path.name), cv2.CAP_FFMPEG, codec, source.get(cv2.CAP_PROP_FPS), size, options
    )
    writer.set(cv2.VIDEOWRITER_PROP_DTS_DELAY, source.get(cv2.CAP_PROP_DTS_DELAY))
    for turn in range(times):
        for content, is_key, shown in packets:
            writer.set(cv2.VIDEOWRITER_PROP_KEY_FLAG, is_key)
            writer.set(cv2.VIDEOWRITER_PROP_PTS, turn * len(packets) + shown)
            writer.write(content)
    writer.release()
    return folder / path.name


if __name__ == "__main__":
    print(*make_videos(Path(sys.argv[1]), seed=2), sep="\n")
