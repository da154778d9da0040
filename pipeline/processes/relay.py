"""One camera worker, in this process or in a child whose messages are relayed."""

import multiprocessing
import threading
import traceback
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from pipeline.processes.child import settle_in
from pipeline.processes.shares import Share
from workers.camera.messages import Started
from workers.camera.worker import CameraWorker, Publish
from workers.errors import InputError
from workers.rig import start

LOOK_EVERY_S = 0.1
DONE = "done"


def work_here(share: Share, publish: Publish, stopping: threading.Event) -> None:
    rig = start(share.setup)
    publish(share.jobs[0].number, Started(str(rig), max(0, len(share.jobs) - rig.open_feeds)))
    CameraWorker(share.jobs, rig, publish, stopping).run()


def work_in_child(share: Share, publish: Publish, stopping: threading.Event) -> None:
    """If it fails, it sets `stopping`, so that the others bookmark their jobs."""
    context = multiprocessing.get_context("spawn")
    (incoming, outgoing), (lifeline, held) = context.Pipe(duplex=False), context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(share, outgoing, lifeline), daemon=True)
    with ExitStack() as stack:
        stack.push(lambda failure, *_: stopping.set() if failure else None)
        with outgoing, lifeline:
            child.start()
        stack.callback(child.join)
        stack.enter_context(incoming)
        stack.enter_context(held)
        while isinstance(sent := _receive(incoming, held, stopping), tuple):
            publish(*sent)
        if isinstance(sent, Exception):
            raise sent
        # A Ctrl-C ends a child that hasn't yet begun to ignore it.
        if sent != DONE and not stopping.is_set():
            child.join()
            raise InputError(
                f"A camera worker died with status {child.exitcode}. If memory ran out, lower --cores. "
                "The same command carries on from here."
            )


def _receive(incoming: Connection, held: Connection, stopping: threading.Event) -> object:
    """A job's number with a message, DONE, the error that ended the child, or None if it died."""
    while True:
        if stopping.is_set():
            held.close()
        try:
            if incoming.poll(LOOK_EVERY_S):
                return incoming.recv()
        except (EOFError, OSError):
            return None


def _serve(share: Share, outgoing: Connection, lifeline: Connection) -> None:
    """It stops gently when the lifeline closes."""
    send, stopping = settle_in(share.gpu, outgoing), threading.Event()

    def await_stop() -> None:
        with suppress(EOFError):
            lifeline.recv()
        stopping.set()

    threading.Thread(target=await_stop, daemon=True).start()
    with suppress(BrokenPipeError):
        try:
            work_here(share, lambda *entry: send(entry), stopping)
            send(DONE)
        except (InputError, OSError) as error:
            send(error)
        except Exception:
            send(RuntimeError(f"A camera worker failed.\n{traceback.format_exc()}"))
