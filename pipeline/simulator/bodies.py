"""The shapes of vehicles: their dimensions, solids and keypoints."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.simulator.mesh import Mesh, box, ellipsoid, loft, wheel
from topology.arrays import Floats


@dataclass(frozen=True, slots=True)
class Body:
    """Metres. The origin is on the ground, below the middle."""

    kind: str
    vehicle_class: str
    length: float
    width: float
    roof: float
    belt: float
    """The height of the windows' lower edge."""
    bonnet: float
    windscreen: float
    rear_window: float
    boot: float
    """These four are lengths along the vehicle. The roof takes what is left."""
    wheel_radius: float
    cargo_height: float = 0.0
    """A truck carries a box this high in place of a boot."""

    @property
    def height(self) -> float:
        return 1.8 if self.kind == "motorcycle" else max(self.roof, self.cargo_height) + 0.05

    @property
    def cabin(self) -> tuple[float, float, float, float]:
        """Where the rear window begins, the roof begins, the roof ends and the windscreen ends."""
        rear, front = self.boot - self.length / 2, self.length / 2 - self.bonnet
        return rear, rear + self.rear_window, front - self.windscreen, front

    @property
    def axles(self) -> tuple[float, float]:
        return self.length * 0.31, self.length * -0.3

    @property
    def lamp_height(self) -> float:
        return min(self.belt - 0.27, 0.95)


# Each body with its share of the traffic.
BODIES = {
    Body("saloon", "car", 4.6, 1.8, 1.44, 0.95, 1.15, 0.8, 0.7, 0.65, 0.32): 0.23,
    Body("hatchback", "car", 4.0, 1.74, 1.48, 0.95, 0.9, 0.8, 0.45, 0.1, 0.31): 0.22,
    Body("estate", "car", 4.7, 1.8, 1.5, 0.96, 1.15, 0.78, 0.36, 0.08, 0.32): 0.09,
    Body("suv", "car", 4.6, 1.9, 1.72, 1.12, 1.1, 0.66, 0.33, 0.08, 0.37): 0.18,
    Body("pickup", "truck", 5.3, 1.9, 1.8, 1.17, 1.25, 0.6, 0.15, 1.65, 0.39): 0.05,
    Body("van", "car", 5.2, 1.98, 2.15, 1.25, 0.65, 0.68, 0.06, 0.05, 0.35): 0.1,
    Body("lorry", "truck", 7.2, 2.3, 2.5, 1.55, 0.1, 0.26, 0.05, 5.3, 0.46, 3.2): 0.05,
    Body("bus", "bus", 10.8, 2.5, 3.05, 1.4, 0.06, 0.2, 0.08, 0.05, 0.48): 0.04,
    Body("motorcycle", "motorcycle", 2.0, 0.62, 1.05, 0.85, 0.3, 0.2, 0.3, 0.9, 0.29): 0.04,
}
_VARIATION = {"length": 0.06, "width": 0.04, "roof": 0.05, "belt": 0.04, "bonnet": 0.12, "windscreen": 0.15}
_VARIATION |= {"rear_window": 0.25, "cargo_height": 0.12}


def random_body(rng: np.random.Generator) -> Body:
    plain = list(BODIES)[rng.choice(len(BODIES), p=list(BODIES.values()))]
    varied = {name: getattr(plain, name) * rng.uniform(1 - by, 1 + by) for name, by in _VARIATION.items()}
    return replace(plain, boot=plain.boot * varied["length"] / plain.length, **varied)


def solids(body: Body) -> Mesh:
    """Everything but the wheels."""
    front, half = body.length / 2, body.width / 2
    if body.kind == "motorcycle":
        frame = [ellipsoid((0, 0, 0.62), (front * 0.95, 0.2, 0.27)), box((0.48, -half, 1.0), (0.56, half, 1.06))]
        legs = [ellipsoid((0.05, side * 0.2, 0.68), (0.3, 0.1, 0.36)) for side in (1, -1)]
        rider = [ellipsoid((-0.12, 0, 1.15), (0.24, half * 0.88, 0.4)), ellipsoid((-0.03, 0, 1.63), (0.16, 0.14, 0.16))]
        return Mesh.join(frame + legs + rider)
    x, y, z = _mirror(body)
    parts = [_shell(body)] + [
        box((x - 0.05, side * y - 0.1, z - 0.07), (x + 0.05, side * y + 0.1, z + 0.07)) for side in (1, -1)
    ]
    if body.cargo_height:
        parts.append(box((-front, -half, 0.95), (body.cabin[0] - 0.1, half, body.cargo_height)))
        parts.append(box((-front + 0.05, -half * 0.85, 0.45), (body.cabin[0], half * 0.85, 0.95)))
    return Mesh.join(parts)


def wheels(body: Body) -> Mesh:
    sides = [0.0] if body.kind == "motorcycle" else [body.width / 2 - 0.1, 0.1 - body.width / 2]
    return Mesh.join([wheel(x, y, body.wheel_radius, 0.23 if y else 0.14) for x in body.axles for y in sides])


def keypoints(body: Body) -> Floats:
    """The 20 keypoints, in the order of Huang et al.'s Table 1."""
    front, half, lamp = body.length / 2, body.width / 2, body.lamp_height
    _, roof_rear, roof_front, _ = body.cabin
    top_rear = (-front, half, body.cargo_height) if body.cargo_height else (roof_rear, half * 0.78, body.roof)
    front_wheel, back_wheel = ((x, half, body.wheel_radius) for x in body.axles)
    fog_lamp, headlight, rear_lamp = (front, half * 0.62, 0.4), (front, half * 0.62, lamp), (-front, half * 0.65, lamp)
    mirror, top_front = _mirror(body), (roof_front, half * 0.78, body.roof)

    def right(point: tuple[float, float, float]) -> tuple[float, float, float]:
        return point[0], -point[1], point[2]

    return np.array(
        [
            *(front_wheel, back_wheel, right(front_wheel), right(back_wheel)),
            *(right(fog_lamp), fog_lamp, right(headlight), headlight, (front, 0, lamp), (front, 0, 0.44)),
            *(mirror, right(mirror), right(top_front), top_front, top_rear, right(top_rear)),
            *(rear_lamp, right(rear_lamp), (-front, 0, lamp + 0.1), (-front, 0, lamp - 0.12)),
        ]
    )


def _mirror(body: Body) -> tuple[float, float, float]:
    return body.cabin[3] - 0.3, body.width / 2 + 0.07, body.belt + 0.08


def _shell(body: Body) -> Mesh:
    rear_base, roof_rear, roof_front, front_base = body.cabin
    front, belt, roof = body.length / 2, body.belt, body.roof
    # Stations from tail to nose: how far along, how high, and how wide as a share of the widest.
    stations = [
        (-front, belt - 0.1, 0.88),
        (-front + min(0.18, body.boot / 2), belt, 0.97),
        (rear_base, belt + 0.03, 0.99),
        (roof_rear, roof - 0.04, 1.0),
        (0.75 * roof_rear + 0.25 * roof_front, roof, 1.0),
        (0.25 * roof_rear + 0.75 * roof_front, roof, 1.0),
        (roof_front, roof - 0.04, 1.0),
        (front_base, belt + 0.02, 1.0),
        (front - min(0.3, body.bonnet / 2), belt - 0.09, 0.96),
        (front, belt - 0.2, 0.82 if body.bonnet > 0.3 else 0.95),
    ]
    lean = 0.2 if roof < 2 else 0.06
    rings = []
    for x, top, share in stations[2:] if body.cargo_height else stations:
        half, shoulder, floor = share * body.width / 2, min(belt, top - 0.08), 0.7 * body.wheel_radius
        eaves = half * (0.95 - lean * max(0, top - belt) / (roof - belt))
        side = [
            (half * 0.94, floor),
            (half, (floor + shoulder) / 2),
            (half * 0.98, shoulder),
            (eaves, top - 0.05),
            (eaves * 0.8, top),
        ]
        rings.append([(x, y, z) for y, z in [*side, (0, top + 0.025), *((-y, z) for y, z in reversed(side))]])
    return loft(np.array(rings))
