"""Cameras that send Motion JPEG over HTTP, on loopback. Every viewer sees the same picture at the same moment."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2

from tests.videos import read_all

FPS = 10


class Webcams:
    def __init__(self, footage):
        """A path that begins with a video's name plays that video round and round. Any other stays silent."""
        self.films = {path.stem: _jpegs(path) for path in footage.glob("*.avi")}
        self.connections, self.closing, began, cameras = [], threading.Event(), time.monotonic(), self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                cameras.connections.append(self.path)
                if not (film := cameras.films.get(self.path.split("/")[1])):
                    cameras.closing.wait()
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(OSError):
                    while not cameras.closing.wait(-(time.monotonic() - began) % (1 / FPS)):
                        jpeg = film[round((time.monotonic() - began) * FPS) % len(film)]
                        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                        self.wfile.write(head + jpeg + b"\r\n")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def url(self, path):
        return f"http://127.0.0.1:{self._server.server_port}/{path}"

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def with_clock(path):
    """The video's pictures, with a number burnt in. Without it, an empty simulated road would be a frozen camera."""
    pictures = read_all(path)[1]
    return [cv2.putText(each, str(number), (8, 350), 0, 0.7, (255,) * 3, 2) for number, each in enumerate(pictures)]


def _jpegs(path):
    return [cv2.imencode(".jpg", picture)[1].tobytes() for picture in with_clock(path)]
