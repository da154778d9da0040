"""Small videos for tests."""

from pathlib import Path

import cv2
import numpy as np

from workers.sources.video import Video

CLIPS = Path(__file__).with_name("clips")


def write_video(path, frames, fps=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    # OpenCV's own MJPEG encoder has no rate control, so a frame comes out the same in whichever file it is.
    backend, codec = (cv2.CAP_OPENCV_MJPEG, "MJPG") if path.suffix == ".avi" else (cv2.CAP_FFMPEG, "mp4v")
    writer = cv2.VideoWriter(str(path), backend, cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def noise_video(path, seconds=4, fps=5):
    """Every path gets other content."""
    rng = np.random.default_rng(list(str(path).encode()))
    return write_video(path, list(rng.integers(0, 255, (round(seconds * fps), 32, 48, 3), np.uint8)), fps)


def read_all(path, hardware=None, from_s=0.0):
    """Each frame's time, each frame's picture, and why the hardware refused."""
    video, frames = Video(path, hardware=hardware), {}
    video.skip_towards(from_s)
    while (time_s := video.grab()) is not None:
        if time_s >= from_s:
            picture = video.capture.retrieve()[1]
            frames[round(time_s, 3)] = picture if isinstance(picture, np.ndarray) else picture.cpu().numpy()
    return list(frames), list(frames.values()), video.refusal


def refusal_of(path, hardware, from_s=0.0):
    """Asserts that the frames and their times are OpenCV's, whoever decodes."""
    (times_s, pictures, refusal), (wanted_s, wanted, _) = read_all(path, hardware, from_s), read_all(path, None, from_s)
    assert times_s == wanted_s != []
    assert np.abs(np.array(pictures, int) - wanted).mean((1, 2, 3)).max() < 2
    return refusal
