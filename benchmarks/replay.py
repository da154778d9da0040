"""`replay` and `export` on files of sightings, beside a Python script that only parses the same file."""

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
        with tempfile.TemporaryDirectory() as scratch:
            commands = {
                "replay": ("replay", path, "--out", Path(scratch, "run")),
                "replay --live": ("replay", path, "--out", Path(scratch, "live"), "--live"),
                "export sightings": ("export", Path(scratch, "run"), "sightings", "--to", Path(scratch, "export")),
                "export journeys": ("export", Path(scratch, "run"), "journeys", "--to", Path(scratch, "export")),
                "graph": ("graph", Path(scratch, "run")),
            }
            for name, arguments in commands.items():
                took = measure(CROSSCAM, *arguments)
                rate = f"{int(parsing.output) / took.seconds:,.0f} a second, x{took.seconds / parsing.seconds:.0f}"
                print(f"  {name}: {took.seconds:.1f} s, {rate}, {took.peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
