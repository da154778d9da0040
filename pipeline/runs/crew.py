"""Spreads cameras over processes, so that tracking isn't held to one Python core, and over GPUs."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection

from pipeline.bus import Bus
from pipeline.console import say
from pipeline.cores import claim_cores
from workers.camera.messages import Job, Message, Notice
from workers.camera.worker import CameraWorker, Publish
from workers.devices import Gpu
from workers.errors import InputError
from workers.rig import Setup, start, threads

CORES_PER_GPU_PROCESS, CORES_PER_CPU_PROCESS = 4, 8
"""One Python process keeps about so many cores supplied with work."""
MAX_PROCESSES_PER_GPU, GPU_GB_PER_PROCESS = 4, 4
MIN_JOBS_PER_PROCESS = 2
BATCH_EVERY_S, LOOK_EVERY_S = 0.5, 0.1

Entry = tuple[int, Message]


@dataclass(frozen=True, slots=True)
class Share:
    jobs: list[Job]
    setup: Setup
    gpu: Gpu | None


@contextmanager
def working(
    jobs: list[Job], setup: Setup, stopping: threading.Event, *, quiet: bool = False
) -> Iterator[Iterator[list[Entry]]]:
    """Gives what the workers publish, in batches, until every job is finished, or bookmarked once `stopping` is set.

    A job's messages keep their order. Each notice is shown once.
    """
    bus: Bus[Entry] = Bus()

    def batches() -> Iterator[list[Entry]]:
        shown = set()
        for entries in iter(partial(bus.take, BATCH_EVERY_S), None):
            for _, message in entries:
                if isinstance(message, Notice) and message not in shown and not quiet:
                    shown.add(message)
                    say(message.text)
            yield entries

    with ThreadPoolExecutor(1, "crew") as pool:
        running = pool.submit(_work, jobs, setup, lambda *entry: bus.publish(entry), stopping)
        running.add_done_callback(lambda _: bus.close())
        try:
            yield batches()
        finally:
            stopping.set()
            bus.close()
        running.result()


def _work(jobs: list[Job], setup: Setup, publish: Publish, stopping: threading.Event) -> None:
    shares = deal(jobs, setup, setup.likely_gpus())
    if len(shares) == 1:
        _work_here(jobs, setup, publish, stopping)
        return
    with ThreadPoolExecutor(len(shares), "relay") as pool:
        for relay in [pool.submit(_relay, share, publish, stopping) for share in shares]:
            relay.result()


def deal(jobs: list[Job], setup: Setup, gpus: tuple[Gpu, ...]) -> list[Share]:
    """A share for each process, with about as much footage in each."""
    seats = _seats(len(jobs), setup.cores, gpus)
    cores, spare = divmod(setup.cores, len(seats))
    shares = [Share([], replace(setup, cores=cores + (number < spare)), gpu) for number, gpu in enumerate(seats)]
    loads_s = [0.0] * len(shares)
    for job in sorted(jobs, key=lambda job: -job.left_s):
        lightest = loads_s.index(min(loads_s))
        shares[lightest].jobs.append(job)
        loads_s[lightest] += job.left_s + 1
    return shares


def feeds_in_flight(setup: Setup) -> int:
    """So many keep every thread of every process busy."""
    seats = _seats(sys.maxsize, setup.cores, setup.likely_gpus())
    return max(len(seats) * MIN_JOBS_PER_PROCESS, sum(threads(setup.cores // len(seats), gpu) for gpu in seats))


def _seats(jobs: int, cores: int, gpus: tuple[Gpu, ...]) -> Sequence[Gpu | None]:
    """The GPU of each process. Every GPU gets one before any gets two."""
    worthwhile = min(cores // (CORES_PER_GPU_PROCESS if gpus else CORES_PER_CPU_PROCESS), jobs // MIN_JOBS_PER_PROCESS)
    if not gpus:
        return [None] * max(1, worthwhile)
    further = [
        gpu
        for count in range(2, MAX_PROCESSES_PER_GPU + 1)
        for gpu in gpus
        if count * GPU_GB_PER_PROCESS <= gpu.memory_gb
    ]
    return [*gpus, *further][: max(worthwhile, min(len(gpus), jobs, cores))]


def _work_here(jobs: list[Job], setup: Setup, publish: Publish, stopping: threading.Event) -> None:
    rig = start(setup)
    publish(jobs[0].number, Notice(str(rig)))
    CameraWorker(jobs, rig, publish, stopping).run()


def _relay(share: Share, publish: Publish, stopping: threading.Event) -> None:
    """Runs one process, and publishes what it sends. Its last word is None, or the error that ended it."""
    context = multiprocessing.get_context("spawn")
    (incoming, outgoing), (lifeline, held) = context.Pipe(duplex=False), context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(share, outgoing, lifeline), daemon=True)
    try:
        with incoming, held:
            with outgoing, lifeline:
                process.start()
            while True:
                if stopping.is_set():
                    held.close()
                if incoming.poll(LOOK_EVERY_S):
                    if not isinstance(sent := incoming.recv(), tuple):
                        break
                    publish(*sent)
        if sent is not None:
            raise sent
    except EOFError:
        process.join()
        if not stopping.is_set():
            stopping.set()
            raise InputError(
                f"A camera worker died with status {process.exitcode}. If memory ran out, lower --cores. "
                "The same command carries on from here."
            ) from None
    except BaseException:
        stopping.set()
        raise
    finally:
        if process.pid:
            process.join()


def _serve(share: Share, outgoing: Connection, lifeline: Connection) -> None:
    """It stops when the lifeline closes, which it also does if the parent is killed."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if share.gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = share.gpu.uuid
    claim_cores()
    stopping, sending = threading.Event(), threading.Lock()

    def await_stop() -> None:
        with suppress(EOFError):
            lifeline.recv()
        stopping.set()

    def publish(number: int, message: Message) -> None:
        with sending:
            outgoing.send((number, message))

    threading.Thread(target=await_stop, daemon=True).start()
    with suppress(BrokenPipeError):
        try:
            _work_here(share.jobs, share.setup, publish, stopping)
            outgoing.send(None)
        except InputError as error:
            outgoing.send(error)
        except Exception:
            outgoing.send(RuntimeError(f"A camera worker failed.\n{traceback.format_exc()}"))
