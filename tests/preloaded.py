"""Runs a command in a process that is forked from one which has done the imports, as those take most of its time."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

MODULES = [
    "pipeline.cli.main",
    "pipeline.exports.writing",
    "pipeline.printing.graph",
    "pipeline.runs.recordings",
    "pipeline.runs.replay",
    "pipeline.site.live",
    "tests.warm",
]
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(MODULES)


def run_command(arguments, limit_s):
    """Its exit status, standard output and standard error."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("output", "errors")]
        process = _forks.Process(target=_become_command, args=(arguments, dict(os.environ), paths))
        process.start()
        process.join(limit_s)
        process.kill()
        process.join()
        return process.exitcode, *(path.read_text("utf-8") for path in paths)


def _become_command(arguments, environment, paths):
    from pipeline.cli.main import main

    for descriptor, path in enumerate(paths, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["crosscam", *arguments]
    main()
