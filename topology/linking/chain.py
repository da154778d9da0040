"""Max-sum for the chain MRF of Shen et al. 2017, section 3.1.1. A state is a row: one sighting or one picture.

The best paths of n hops are the best paths of n - 1 hops, each taken one hop further, so every sub-path is found once.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from topology.arrays import Floats, Indices


@dataclass(frozen=True, slots=True)
class Hops:
    """The pairs of rows that may follow one another, grouped by the earlier row. Other pairs are impossible."""

    starts: Indices
    """Row r's hops are starts[r]:starts[r + 1]."""
    later: Indices
    potentials: Floats
    pairs: Indices
    """The place of each hop in the arrays that it was made from."""

    @classmethod
    def of(
        cls, rows: int, earlier: Indices, later: Indices, potentials: Floats, missed_costs: Floats | float = 0.0
    ) -> Self:
        """A pair that skips cameras stands for the state "missed here" at each, and pays their `missed_costs`."""
        order = np.argsort(earlier, kind="stable")
        starts = np.r_[0, np.bincount(earlier, minlength=rows).cumsum()]
        return cls(starts, later[order], (potentials - missed_costs)[order], order)


@dataclass(frozen=True, slots=True)
class Paths:
    """The best path of one length from each first row to each last row that it can reach, grouped by first row."""

    first: Indices
    last: Indices
    scores: Floats
    """The sum of the potentials."""
    last_pairs: Indices
    before: Indices
    """The back-pointers: which of `shorter` each path extends."""
    shorter: "Paths | None" = None

    @classmethod
    def at(cls, rows: Indices) -> Self:
        """Paths of no hops, from which longer ones grow."""
        rows = np.unique(rows)
        return cls(rows, rows, np.zeros(len(rows)), rows[:0], rows[:0])

    def __len__(self) -> int:
        return len(self.first)

    def extended(self, hops: Hops) -> "Paths":
        before, taken, scores = _max_plus(self.first, self.last, self.scores, hops.starts, hops.later, hops.potentials)
        return Paths(self.first[before], hops.later[taken], scores, hops.pairs[taken], before, self)

    def traced(self, chosen: Indices) -> tuple[Indices, Indices]:
        """The chosen paths' rows, paths x (hops + 1), and their pairs, paths x hops."""
        rows, pairs, paths = [self.last[chosen]], [], self
        while paths.shorter is not None:
            pairs.append(paths.last_pairs[chosen])
            chosen, paths = paths.before[chosen], paths.shorter
            rows.append(paths.last[chosen])
        return np.array(rows[::-1]).T, np.array(pairs[::-1], np.intp).reshape(len(pairs), len(chosen)).T


@dataclass(frozen=True, slots=True)
class Proposals:
    """One path for each pair of ends that was asked about."""

    scores: Floats
    """Minus infinity where there is no path."""
    lengths: Indices
    pairs: Indices
    """Ends x most hops. Of each row, the first `lengths` count."""


def propose(hops: Hops, first: Indices, last: Indices, most_hops: int, least_hops: int = 1) -> Proposals:
    """The path with the highest sum between each first and last row, by whichever cameras the hops allow."""
    rows, ends = len(hops.starts) - 1, len(first)
    best = Proposals(np.full(ends, -np.inf), np.zeros(ends, np.intp), np.zeros((ends, most_hops), np.intp))
    wanted, paths = first * rows + last, Paths.at(first)
    for length in range(1, most_hops + 1):
        paths = paths.extended(hops)
        if length < least_hops or not paths:
            continue
        keys = paths.first * rows + paths.last
        order = np.argsort(keys)
        found = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
        better = (keys[found] == wanted) & (paths.scores[found] > best.scores)
        best.scores[better], best.lengths[better] = paths.scores[found[better]], length
        best.pairs[better, :length] = paths.traced(found[better])[1]
    return best


def along(
    sequences: Iterable[tuple[int, ...]], starts: Indices, hops_between: Callable[[int, int], Hops]
) -> Iterator[tuple[tuple[int, ...], Paths]]:
    """The best paths along each sequence of cameras, from rows at the one camera with which all sequences begin.

    Sorting makes this a walk of the sequences' prefix tree, which holds one branch at a time.
    """
    branch = [Paths.at(starts)]
    previous: tuple[int, ...] = ()
    for sequence in sorted(sequences):
        while len(branch) > 1 and previous[: len(branch)] != sequence[: len(branch)]:
            branch.pop()
        for place in range(len(branch), len(sequence)):
            branch.append(branch[-1].extended(hops_between(sequence[place - 1], sequence[place])))
        previous = sequence
        yield sequence, branch[-1]


@numba.njit(nogil=True, cache=True)
def _max_plus(
    first: Indices, last: Indices, scores: Floats, starts: Indices, later: Indices, potentials: Floats
) -> tuple[Indices, Indices, Floats]:
    """A product of sparse matrices with max for + and + for x. For each entry: the path, the hop and their sum."""
    rows = len(starts) - 1
    best, best_path, best_hop = np.full(rows, -np.inf), np.empty(rows, np.intp), np.empty(rows, np.intp)
    reached, count = np.empty(rows, np.intp), 0
    before, taken, sums, size = np.empty(rows, np.intp), np.empty(rows, np.intp), np.empty(rows), 0
    for path in range(len(first)):
        score = scores[path]
        for hop in range(starts[last[path]], starts[last[path] + 1]):
            row, total = later[hop], score + potentials[hop]
            if total > best[row]:
                if best[row] == -np.inf:
                    reached[count] = row
                    count += 1
                best[row], best_path[row], best_hop[row] = total, path, hop
        if path + 1 < len(first) and first[path + 1] == first[path]:
            continue
        if size + count > len(sums):
            before, taken = np.concatenate((before, before)), np.concatenate((taken, taken))
            sums = np.concatenate((sums, sums))
        for row in reached[:count]:
            before[size], taken[size], sums[size] = best_path[row], best_hop[row], best[row]
            best[row] = -np.inf
            size += 1
        count = 0
    return before[:size], taken[:size], sums[:size]
