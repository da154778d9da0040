"""Whether an MPEG stream's clock starts again, as it does where files were joined (ISO/IEC 13818-1, section 2.4.3.6).

FFmpeg takes such a file's length from its first and last time stamps, and seeks in it as if they rose throughout.
"""

import re
from itertools import pairwise
from pathlib import Path

TRANSPORT_SUFFIXES, PROGRAM_SUFFIXES = {".m2ts", ".mts", ".ts"}, {".mpeg", ".mpg", ".vob"}
SAMPLES, SAMPLE_BYTES = 24, 1 << 18
TICKS_PER_S = 90_000
_VIDEO_STAMP = re.compile(
    rb"""\x00\x00\x01 [\xe0-\xef] ..                                # a video packet, and its length
         (?: [\x80-\xbf][\x80-\xff]. | \xff* (?:[\x40-\x7f].)? )    # MPEG-2's flags, or MPEG-1's
         ( [\x21-\x3f] .{4} )""",
    re.DOTALL | re.VERBOSE,
)


def steps_back(path: Path, least_s: float) -> bool:
    if path.suffix.lower() not in TRANSPORT_SUFFIXES | PROGRAM_SUFFIXES:
        return False
    size, ticks = path.stat().st_size, []
    with path.open("rb") as file:
        for sample in range(SAMPLES):
            file.seek(size * sample // SAMPLES)
            if found := _VIDEO_STAMP.search(file.read(SAMPLE_BYTES)):
                ticks.append(_ticks(int.from_bytes(found[1])))
    return any(earlier - later > least_s * TICKS_PER_S for earlier, later in pairwise(ticks))


def _ticks(field: int) -> int:
    """It holds 3, 15 and 15 bits, with a marker bit after each group."""
    return (field >> 33 & 0x7) << 30 | (field >> 17 & 0x7FFF) << 15 | (field >> 1 & 0x7FFF)
