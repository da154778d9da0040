"""The file that gives a SUMO network's own ids for ours."""

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from workers.errors import InputError

MAX_IDS_BYTES = 256_000


def parse_ids(content: bytes) -> dict[str, str]:
    try:
        ids = YAML(typ="base", pure=True).load(content) if len(content) <= MAX_IDS_BYTES else None
    except (YAMLError, RecursionError, TypeError):
        ids = None
    if not isinstance(ids, dict) or not all(_is_id(each) for pair in ids.items() for each in pair):
        raise InputError(
            f"SUMO's ids must be YAML of up to {MAX_IDS_BYTES:,} bytes, with one `OUR_ID: YOUR_ID` a line."
        )
    return ids


def _is_id(text: object) -> bool:
    return isinstance(text, str) and text != "" and text.isprintable()
