"""Vehicles that follow one another and queue at red signals, by the intelligent driver model (Treiber, 2000)."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from pipeline.simulator.streets import LANE_M, PARKING_M, Lane, Streets
from pipeline.simulator.vehicles import Vehicle, population
from topology.arrays import Floats

STEP_S = 0.2
ALWAYS_S = 1e9
WARM_UP_S = 50.0
"""Traffic starts this long before time 0, so that the streets are full from the first frame."""
ACCELERATION, BRAKING, HEADWAY_S, STANDING_GAP_M = 2.0, 2.6, 1.1, 2.4
TURNING_SHARE, TURNING_SPEED = 0.3, 5.5
SIDE_STREET_SHARE = 0.35
"""North-south streets carry this share of the east-west flow."""


@dataclass(frozen=True, slots=True)
class Trip:
    """Where one vehicle is at evenly spaced times: rows of x, y and heading in radians."""

    vehicle: Vehicle
    times_s: Floats
    places: Floats

    @property
    def parked(self) -> bool:
        return self.times_s[0] == -ALWAYS_S

    def place_at(self, time_s: float) -> list[float]:
        step, share = divmod((time_s - self.times_s[0]) / (self.times_s[1] - self.times_s[0]), 1)
        before, after = self.places[int(step)], self.places[min(int(step) + 1, len(self.places) - 1)]
        return (before + share * (after - before)).tolist()


@dataclass(slots=True, eq=False)
class _Driver:
    vehicle: Vehicle
    lanes: list[Lane]
    course: Floats
    course_m: Floats
    lane_starts_m: list[float]
    wanted_speed: float
    due_s: float
    speed: float = 8.0
    leg: int = 0
    at_m: float = 0.0
    history: list[tuple[float, float]] = field(default_factory=list)

    @property
    def along_lane_m(self) -> float:
        return self.at_m - self.lane_starts_m[self.leg]

    def gap_to(self, other: "_Driver", leg: int) -> float:
        lengths_m = self.vehicle.body.length + other.vehicle.body.length
        return self.lane_starts_m[leg] + other.along_lane_m - self.at_m - lengths_m / 2

    def trip(self) -> Trip:
        times_s, at_m = np.array(self.history).T
        front, rear = (
            np.array([np.interp(at_m + axle, self.course_m, axis) for axis in self.course.T])
            for axle in self.vehicle.body.axles
        )
        east, north = front - rear
        return Trip(self.vehicle, times_s, np.c_[(front + rear).T / 2, np.unwrap(np.arctan2(north, east))])


def drive(streets: Streets, rng: np.random.Generator, duration_s: float, per_lane_hour: float) -> list[Trip]:
    """Moving traffic, with that many vehicles an hour entering each east-west lane."""
    span_s = WARM_UP_S + duration_s
    entries = [
        lane
        for lane in streets.entries()
        for _ in range(rng.poisson(per_lane_hour * span_s / 3600 * (SIDE_STREET_SHARE if lane.heading % 2 else 1)))
    ]
    drivers = [
        _driver(streets, entry, vehicle, rng.uniform(-WARM_UP_S, duration_s), rng)
        for entry, vehicle in zip(entries, population(rng, len(entries)), strict=True)
    ]
    waiting: dict[Lane, deque[_Driver]] = defaultdict(deque)
    for driver in sorted(drivers, key=lambda driver: driver.due_s):
        waiting[driver.lanes[0]].append(driver)
    queues: dict[Lane, list[_Driver]] = defaultdict(list)
    for time_s in np.arange(-WARM_UP_S, duration_s + 2 * STEP_S, STEP_S).tolist():
        for lane, due in waiting.items():
            if due and due[0].due_s <= time_s and (not queues[lane] or due[0].gap_to(queues[lane][-1], 0) > 12):
                queues[lane].append(due.popleft())
        _step(streets, queues, time_s)
    return [driver.trip() for driver in drivers if len(driver.history) > 1]


def park(streets: Streets, rng: np.random.Generator, share: float) -> list[Trip]:
    """Cars that stand at the kerb throughout, in that share of the spaces."""
    places = [
        [*streets.beside(lane, before_m, streets.lanes * LANE_M + PARKING_M / 2), lane.heading * np.pi / 2]
        for lane in streets.approaches()
        for before_m in np.arange(streets.clearance_m + 9, streets.block_m - streets.clearance_m - 6, 6.5).tolist()
        if rng.random() < share
    ]
    return [
        Trip(vehicle, np.array([-ALWAYS_S, ALWAYS_S]), np.array([place, place]))
        for vehicle, place in zip(population(rng, len(places)), places, strict=True)
        if vehicle.body.vehicle_class == "car"
    ]


def _driver(streets: Streets, entry: Lane, vehicle: Vehicle, due_s: float, rng: np.random.Generator) -> _Driver:
    lanes = [entry]
    turn = 1 if entry.index == 0 else -1 if streets.left_turns and entry.index == streets.lanes - 1 else 0
    while streets.has_signal(lanes[-1]):
        lanes.append(lanes[-1].onward(turn if turn and rng.random() < TURNING_SHARE else 0))
    legs = [streets.course(lane, following) for lane, following in zip_longest(lanes, lanes[1:])]
    course = np.vstack(legs)
    course_m = np.r_[0, np.linalg.norm(np.diff(course, axis=0), axis=1).cumsum()]
    starts_m = course_m[np.cumsum([0, *map(len, legs[:-1])])].tolist()
    return _Driver(vehicle, lanes, course, course_m, [*starts_m, course_m[-1]], rng.uniform(9.5, 13.5), due_s)


def _step(streets: Streets, queues: dict[Lane, list[_Driver]], time_s: float) -> None:
    moves = [
        (driver, _acceleration(streets, queues, driver, queue[place - 1] if place else None, time_s))
        for queue in list(queues.values())
        for place, driver in enumerate(queue)
    ]
    for driver, acceleration in moves:
        driver.history.append((time_s, driver.at_m))
        driver.speed = max(0.0, driver.speed + max(acceleration, -7.0) * STEP_S)
        driver.at_m += driver.speed * STEP_S
        if driver.at_m >= driver.lane_starts_m[driver.leg + 1]:
            queues[driver.lanes[driver.leg]].remove(driver)
            driver.leg += 1
            if driver.leg < len(driver.lanes):
                queues[driver.lanes[driver.leg]].append(driver)


def _acceleration(
    streets: Streets, queues: dict[Lane, list[_Driver]], driver: _Driver, leader: _Driver | None, time_s: float
) -> float:
    lane, speed, wanted = driver.lanes[driver.leg], driver.speed, driver.wanted_speed
    obstacles = [(driver.gap_to(leader, driver.leg), leader.speed)] if leader else []
    if streets.has_signal(lane):
        following = driver.lanes[driver.leg + 1]
        to_line_m = streets.lane_m - driver.along_lane_m - driver.vehicle.body.length / 2
        if queues[following]:
            obstacles.append((driver.gap_to(queues[following][-1], driver.leg + 1), queues[following][-1].speed))
        if not streets.is_green(lane, time_s) and to_line_m > speed**2 / (4 * BRAKING) - 1:
            obstacles.append((to_line_m + STANDING_GAP_M - 1, 0.0))
        if following.heading != lane.heading:
            wanted = min(wanted, math.sqrt(TURNING_SPEED**2 + BRAKING * max(to_line_m, 0)))
    crowding = 0.0
    for gap_m, its_speed in obstacles:
        closing_m = speed * (speed - its_speed) / (2 * math.sqrt(ACCELERATION * BRAKING))
        crowding = max(crowding, (STANDING_GAP_M + max(0.0, speed * HEADWAY_S + closing_m)) / max(gap_m, 0.1))
    return ACCELERATION * (1 - (speed / wanted) ** 4 - crowding**2)
