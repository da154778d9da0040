"""How many processes are worth starting, and which footage, cores and GPU each gets."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workers.camera.messages import Job
from workers.devices import Gpu
from workers.rig import Setup, threads

CORES_PER_GPU_PROCESS, CORES_PER_CPU_PROCESS = 4, 8
"""One Python process keeps about so many cores supplied with work."""
MAX_PROCESSES_PER_GPU, GPU_GB_PER_PROCESS = 4, 4
MIN_JOBS_PER_PROCESS = 2


@dataclass(frozen=True, slots=True)
class Share:
    jobs: list[Job]
    setup: Setup
    gpu: Gpu | None


def deal(jobs: list[Job], setup: Setup, gpus: tuple[Gpu, ...]) -> list[Share]:
    """A share for each process, with about as much footage in each."""
    shares = empty_shares(len(jobs), setup, gpus)
    loads_s = [0.0] * len(shares)
    for job in sorted(jobs, key=lambda job: -job.left_s):
        lightest = loads_s.index(min(loads_s))
        shares[lightest].jobs.append(job)
        loads_s[lightest] += job.left_s + 1
    return shares


def empty_shares(jobs: int, setup: Setup, gpus: tuple[Gpu, ...]) -> list[Share]:
    """A share with no footage yet for each process that so many jobs are worth."""
    places = _gpus_of_processes(jobs, setup.cores, gpus)
    cores, spare = divmod(setup.cores, len(places))
    return [Share([], replace(setup, cores=cores + (number < spare)), gpu) for number, gpu in enumerate(places)]


def feeds_in_flight(setup: Setup) -> int:
    """So many keep every thread of every process busy."""
    places = _gpus_of_processes(sys.maxsize, setup.cores, setup.likely_gpus())
    return max(len(places) * MIN_JOBS_PER_PROCESS, sum(threads(setup.cores // len(places), gpu) for gpu in places))


def _gpus_of_processes(jobs: int, cores: int, gpus: tuple[Gpu, ...]) -> Sequence[Gpu | None]:
    """Every GPU gets one before any gets two."""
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
