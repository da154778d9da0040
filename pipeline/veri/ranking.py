"""Two files that aren't in the download: labelled orientations, and another network's ranking."""

from pathlib import Path

import numpy as np

from pipeline.veri.folder import Veri, file_name, read_lines, read_numbers
from topology.arrays import Floats
from workers.errors import InputError

ORIENTATIONS = ("front", "rear", "left", "left front", "left rear", "right", "right front", "right rear")
UNLISTED = -1000.0


def read_orientations(path: Path, veri: Veri) -> Floats:
    """Test pictures x orientations, from Wang et al.'s key points. A picture without a label has all alike."""
    rows = {name: row for row, name in enumerate(veri.test.names)}
    shares = np.full((len(rows), len(ORIENTATIONS)), 1 / len(ORIENTATIONS))
    for number, (name, *values) in read_lines(path).items():
        if not values or values[-1] not in list("01234567"):
            raise InputError(f"{path}, line {number}: give a picture's name first, and its orientation, 0 to 7, last.")
        if (row := rows.get(file_name(name))) is not None:
            shares[row] = np.arange(len(ORIENTATIONS)) == int(values[-1])
    if shares.max() < 1:
        raise InputError(f"{path} names no picture of the test split. Give the test split's orientations.")
    return shares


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
