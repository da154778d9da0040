"""NVIDIA's hardware decoder, through PyNvVideoCodec. Its frames stay on the GPU.

It takes only plain, whole video. At anything else it raises UnavailableError, and the source goes on with OpenCV.
"""

import heapq
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from threading import Lock
from typing import Any

import cv2
import torch
from torch import Tensor

from workers.devices import primary_context
from workers.engines import pixels, transfers
from workers.errors import UnavailableError
from workers.sources.colours import Colours
from workers.sources.packets import Format, Packet, format_of, packets

LONG_GOP_MS = 10_000
MAX_FRAMES_HELD = 64
MAX_SPARES = 32


@dataclass(frozen=True, slots=True)
class _Session:
    format: Format
    decoder: Any
    stream: torch.cuda.Stream


@dataclass(frozen=True, slots=True)
class _Decoded:
    """Valid until the next is asked for."""

    frame: Any
    stream: torch.cuda.Stream
    matrix: Tensor


class Nvdec:
    """Making a decoder takes as long as decoding hundreds of frames, so one that has finished a file is kept."""

    def __init__(self, library: Any) -> None:
        self._library, self._context = library, primary_context()
        self._spares: deque[_Session] = deque(maxlen=MAX_SPARES)
        self._lock = Lock()

    def __call__(self, source: cv2.VideoCapture) -> "_Capture":
        return _Capture(self, source)

    def decode(self, source: cv2.VideoCapture) -> Iterator[_Decoded]:
        wanted, coming, colours = format_of(source), packets(source), Colours()
        if (first := next(coming, None)) is None:
            return
        held: list[int] = []
        with self._session(wanted) as session:
            for frame in self._frames(session.decoder, chain([first], coming), held, colours):
                # Frames that show before the first key frame can't be decoded from it.
                while held and held[0] < first.stamp_us:
                    heapq.heappop(held)
                if frame.getPTS() < first.stamp_us:
                    continue
                if not held or heapq.heappop(held) != frame.getPTS():
                    raise UnavailableError("its frames are damaged or out of order")
                if colours.wants(frame.getPTS()):
                    colours.compare(frame.getPTS(), transfers.copy_of(frame, session.stream))
                yield _Decoded(frame, session.stream, colours.matrix)
        if any(stamp_us >= first.stamp_us for stamp_us in held):
            raise UnavailableError("its last frames are damaged")

    @contextmanager
    def _session(self, wanted: Format) -> Iterator[_Session]:
        nvc = self._library
        with self._lock:
            if session := next((spare for spare in self._spares if spare.format == wanted), None):
                self._spares.remove(session)
        try:
            if not session:
                stream, codec = torch.cuda.Stream(), getattr(nvc.cudaVideoCodec, wanted.codec.upper())
                decoder = nvc.CreateDecoder(0, codec, self._context, stream.cuda_stream, usedevicememory=True)
                session = _Session(wanted, decoder, stream)
            yield session
        except (RuntimeError, nvc.PyNvVCException, nvc.PyNvVCExceptionUnsupported) as error:
            raise UnavailableError(f"NVDEC says: {' '.join(str(error).split())}") from None
        with self._lock:
            self._spares.append(session)

    def _frames(self, decoder: Any, coming: Iterator[Packet], held: list[int], colours: Colours) -> Iterator[Any]:
        """`held` is a heap, and gets the stamp of each packet."""
        for packet in coming:
            if len(held) > MAX_FRAMES_HELD:
                raise UnavailableError("NVDEC gives no frames for it")
            heapq.heappush(held, packet.stamp_us)
            colours.note(packet)
            data = self._library.PacketData()
            data.bsl_data, data.bsl, data.pts = packet.content.ctypes.data, packet.content.size, packet.stamp_us
            yield from decoder.Decode(data)
        # An empty packet ends the stream, and brings out the frames that wait for their turn.
        yield from decoder.Decode(self._library.PacketData())


class _Capture:
    def __init__(self, nvdec: Nvdec, source: cv2.VideoCapture) -> None:
        self._nvdec, self._source, self._coming = nvdec, source, nvdec.decode(source)

    def grab(self) -> bool:
        with suppress(StopIteration):
            self._last = next(self._coming)
            return True
        return False

    @transfers.needing_memory()
    def retrieve(self) -> tuple[bool, Tensor]:
        return True, pixels.from_nv12(transfers.copy_of(self._last.frame, self._last.stream), self._last.matrix)

    def get(self, name: int, /) -> float:
        return self._last.frame.getPTS() / 1000 if name == cv2.CAP_PROP_POS_MSEC else self._source.get(name)

    def set(self, name: int, value: float, /) -> bool:
        """Seeks to a key frame before that time. In MPEG-TS a seek lands between two, and goes on to the next."""
        self._coming = self._nvdec.decode(self._source)
        return self._source.set(name, max(0, value - LONG_GOP_MS))
