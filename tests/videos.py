"""Small videos for tests."""

import cv2
import numpy as np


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
