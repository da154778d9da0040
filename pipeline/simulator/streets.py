"""A grid of two-way streets with signals. Traffic keeps right, and by default never turns left."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats

LANE_M = 3.3
PARKING_M = 2.3
PAVEMENT_M = 3.2
STOP_LINE_M = 5.5
"""How far before the crossing street's kerb the stop line is."""
CYCLE_S, GREEN_S = 44.0, 17.0
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))


@dataclass(frozen=True, slots=True)
class Lane:
    """One lane of the street that leads to a junction. Junctions just outside the grid are where traffic leaves."""

    column: int
    row: int
    heading: int
    """An index of HEADINGS."""
    index: int
    """0 is the lane at the kerb."""

    def onward(self, turn: int) -> "Lane":
        """1 is a turn to the right, and -1 one to the left."""
        heading = (self.heading - turn) % 4
        east, north = HEADINGS[heading]
        return Lane(self.column + east, self.row + north, heading, self.index)


@dataclass(frozen=True, slots=True)
class Streets:
    """Junction (column, row) is at (column x block_m, row x block_m)."""

    columns: int
    rows: int
    block_m: float = 100.0
    lanes: int = 2
    left_turns: bool = False
    """Then the inner lane may turn left, and each arm has the green light to itself, so queues are long."""

    @property
    def kerb_m(self) -> float:
        """From the centre line to the kerb."""
        return self.lanes * LANE_M + PARKING_M

    @property
    def clearance_m(self) -> float:
        """From a junction's middle to its stop lines."""
        return self.kerb_m + STOP_LINE_M

    @property
    def lane_m(self) -> float:
        return self.block_m - 2 * self.clearance_m

    def junctions(self) -> list[tuple[int, int]]:
        return [(column, row) for column in range(self.columns) for row in range(self.rows)]

    def has_signal(self, lane: Lane) -> bool:
        return 0 <= lane.column < self.columns and 0 <= lane.row < self.rows

    def approaches(self, index: int = 0) -> list[Lane]:
        return [Lane(column, row, heading, index) for column, row in self.junctions() for heading in range(4)]

    def entries(self) -> list[Lane]:
        return [
            lane
            for index in range(self.lanes)
            for lane in self.approaches(index)
            if (lane.column - HEADINGS[lane.heading][0], lane.row - HEADINGS[lane.heading][1]) not in self.junctions()
        ]

    def is_green(self, lane: Lane, time_s: float) -> bool:
        if self.left_turns:
            return (time_s - CYCLE_S / 2 * lane.heading) % (2 * CYCLE_S) < GREEN_S
        offset_s = 7.0 * lane.column + 13.0 * lane.row + CYCLE_S / 2 * (lane.heading % 2)
        return (time_s - offset_s) % CYCLE_S < GREEN_S

    def beside(self, lane: Lane, before_m: float, right_m: float) -> Floats:
        """The point that far before the lane's junction, and that far right of its street's centre line."""
        east, north = HEADINGS[lane.heading]
        junction = np.array([lane.column, lane.row]) * self.block_m
        return junction - before_m * np.array([east, north]) + right_m * np.array([north, -east])

    def course(self, lane: Lane, following: Lane | None) -> Floats:
        """Points along a lane, then across its junction to the start of the following one."""
        right_m = (self.lanes - lane.index - 0.5) * LANE_M
        start, stop = (
            self.beside(lane, before, right_m) for before in (self.block_m - self.clearance_m, self.clearance_m)
        )
        if following is None:
            return np.array([start, stop])
        end = self.beside(following, self.block_m - self.clearance_m, right_m)
        turn = (lane.heading - following.heading + 1) % 4 - 1
        corner = self.beside(lane, right_m * turn, right_m)
        share = np.linspace(0, 1, 12)[:, None]
        return np.vstack([start, (1 - share) ** 2 * stop + 2 * share * (1 - share) * corner + share**2 * end])
