"""Another network's ranking of the test split, which isn't in the download."""

from pathlib import Path

import numpy as np

from pipeline.veri.folder import Veri, read_numbers
from topology.arrays import Floats
from workers.errors import InputError

UNLISTED = -1000.0


def read_ranking(path: Path, veri: Veri) -> Floats:
    """Queries x pictures: log-odds that fall as 1 / rank (Zipf's law), for want of the network's own scores."""
    lists, rows = read_numbers(path), np.argsort(veri.test.lines)
    if len(lists) != len(veri.queries) or max(each.max() for each in lists) >= len(rows):
        raise InputError(
            f"{path} must have a line for each of the {len(veri.queries):,} queries, which gives the best lines of "
            f"name_test.txt, from 0 to {len(rows) - 1}."
        )
    log_odds = np.full((len(lists), len(rows)), UNLISTED)
    for query, lines in enumerate(lists):
        np.maximum.at(log_odds[query], rows[lines.astype(np.intp)], -np.log1p(np.arange(len(lines))))
    return log_odds
