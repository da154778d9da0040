"""The file that gives a SUMO network's own ids for ours."""

from pipeline.site.yaml_file import parse_yaml
from workers.errors import InputError

MAX_IDS_BYTES = 256_000


def parse_ids(content: bytes) -> dict[str, str]:
    ids = parse_yaml(content, "The file of SUMO's ids") if len(content) <= MAX_IDS_BYTES else None
    if not isinstance(ids, dict) or not all(_is_id(each) for pair in ids.items() for each in pair):
        raise InputError(
            f"SUMO's ids must be YAML of up to {MAX_IDS_BYTES:,} bytes, with one `OUR_ID: YOUR_ID` a line."
        )
    return {ours: str(theirs) for ours, theirs in ids.items()}


def _is_id(text: object) -> bool:
    return isinstance(text, str) and text != "" and text.isprintable()
