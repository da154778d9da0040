"""The demo as a newcomer first runs it, with nothing compiled yet: its score, and the wait for its first journey."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import CROSSCAM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", default=["0"])
    for seed in parser.parse_args().seeds:
        with tempfile.TemporaryDirectory() as scratch:
            command, began = (
                [CROSSCAM, "demo", "--no-serve", "--seed", seed, "--out", Path(scratch, "run")],
                time.monotonic(),
            )
            cold = os.environ | {"NUMBA_CACHE_DIR": scratch}
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=cold
            ) as demo:
                lines = [(time.monotonic() - began, line.strip()) for line in demo.stdout]
        first_s = next(at for at, line in lines if "provisional journeys" in line)
        print(f"seed {seed}: first journey after {first_s:.0f} s, done after {lines[-1][0]:.0f} s. {lines[-1][1]}")


if __name__ == "__main__":
    main()
