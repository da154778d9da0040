"""`replay` on files of sightings, beside a Python script that only parses the same file."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import CROSSCAM, measure

PARSE = "import json, sys; print(sum(1 for line in open(sys.argv[1], 'rb') if json.loads(line)))"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for path in parser.parse_args().files:
        parsing = measure(sys.executable, "-c", PARSE, path)
        print(f"{path}: {int(parsing.output):,} sightings, parsed in {parsing.seconds:.2f} s")
        for options in ([], ["--live"]):
            with tempfile.TemporaryDirectory() as run:
                took = measure(CROSSCAM, "replay", path, "--out", run, *options)
            rate = f"{int(parsing.output) / took.seconds:,.0f} a second, x{took.seconds / parsing.seconds:.0f}"
            print("  replay", *options, f"{took.seconds:.1f} s, {rate}, {took.peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
