"""H.264 and H.265 packets, made ready for a hardware decoder."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from workers.boxes import Image
from workers.errors import UnavailableError

CODECS = {cv2.VideoWriter.fourcc(*name): name for name in ("h264", "hevc")}
PLAIN_COLOUR = cv2.VideoWriter.fourcc(*"I420")
START_CODES = (b"\0\0\1", b"\0\0\0\1")
MAX_PACKETS_BEFORE_KEY = 3000


@dataclass(frozen=True, slots=True)
class Packet:
    content: NDArray[np.uint8]
    """One frame, as Annex B of either standard lays it out."""
    stamp_us: int
    is_key: bool
    """Then it can be decoded alone."""


@dataclass(frozen=True, slots=True)
class Format:
    codec: str
    parameters: bytes
    """What the container or the camera says that a decoder must know: sizes, profile and so on."""


def format_of(capture: cv2.VideoCapture) -> Format:
    if (codec := CODECS.get(int(capture.get(cv2.CAP_PROP_FOURCC)))) is None:
        raise UnavailableError("it is not H.264 or H.265")
    if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) != PLAIN_COLOUR:
        raise UnavailableError("its colour is not 8-bit 4:2:0")
    _, parameters = capture.retrieve(flag=int(capture.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX)))
    return Format(codec, b"" if parameters is None else parameters.tobytes())


def packets(capture: cv2.VideoCapture) -> Iterator[Packet]:
    """From the next key frame on."""
    # RTSP may state the parameter sets only when it connects. Of MP4's, OpenCV has already put a copy in the packets.
    stated = format_of(capture).parameters
    parameters = np.frombuffer(stated if stated.startswith(START_CODES) else b"", np.uint8)
    for _ in range(MAX_PACKETS_BEFORE_KEY):
        if (packet := _next_packet(capture, parameters)) is None or packet.is_key:
            break
    else:
        raise UnavailableError("it has no key frames")
    while packet:
        yield packet
        packet = _next_packet(capture, parameters)


def picture_of(key: Packet) -> Image:
    """What OpenCV's own decoder makes of it."""
    stream = io.BytesIO(key.content.tobytes())
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])  # type: ignore[call-overload]
    decoded, picture = capture.read()
    capture.release()
    if not decoded:
        raise UnavailableError("a key frame of it is damaged")
    return picture


def _next_packet(capture: cv2.VideoCapture, parameters: NDArray[np.uint8]) -> Packet | None:
    if not capture.grab():
        return None
    retrieved, content = capture.retrieve()
    if not retrieved:
        raise UnavailableError("it has an empty frame")
    bare, is_key = content.view(np.uint8).ravel(), bool(capture.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME))
    # Parameter sets in the packet itself come later, and so prevail.
    content = np.r_[parameters, bare] if is_key else bare
    return Packet(content.view(np.uint8), round(1000 * capture.get(cv2.CAP_PROP_POS_MSEC)), is_key)
