"""`detect`, `embed` and `track` on real, labelled footage, scored by an outside script."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import CROSSCAM, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds boxes/*.webp, pairs/*.webp and tracks/*.mp4, with their labels")
    parser.add_argument("scorer", type=Path, help="called as SCORER boxes|pairs|tracks LABELS FOUND")
    options = parser.parse_args()
    cases = [
        (kind, options.data / kind, [command, *sorted((options.data / kind).glob("*.webp"))])
        for kind, command in (("boxes", "detect"), ("pairs", "embed"))
    ]
    cases += [
        ("tracks", clip.with_suffix(".txt"), ["track", clip]) for clip in sorted(options.data.glob("tracks/*.mp4"))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for kind, labels, arguments in cases:
            found, path = measure(CROSSCAM, *arguments), Path(scratch, "found")
            path.write_text(found.output)
            figures = measure(sys.executable, options.scorer, kind, labels, path).output.strip()
            print(f"{labels.stem}: {figures} in {found.seconds:.1f} s")


if __name__ == "__main__":
    main()
