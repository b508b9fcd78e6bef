"""What people have built: shelters, vehicles and the towers."""

import outdoors
from kit.mesh import Mesh, Point, join
from kit.shapes import arched, ball, beam, box, cone, cylinder, decal, lathe, legs, loft, panel, slab
from wilds.palette import BARK, CANVAS, CHALK, EMBER, FLAME, IRON, PLANK, RED, STONE, TIMBER, TURF


def flame() -> Mesh:
    tongues = cone(0.2, 0.5, EMBER, 4).roll(-12).at(0.14).around(3)
    return (tongues + cone(0.2, 0.85, FLAME, 5)).rough(0.02)


def campfire() -> Mesh:
    ring = ball(0.22, STONE, 5, 3).at(0.7, 0.04).around(8).rough(0.04).mottled(0.1)
    return ring + beam((0.5, 0, 0), (0.05, 0.42, 0), 0.11, BARK).around(4) + flame().at(y=0.08)


def tent() -> Mesh:
    cloth = lathe([(2.3, -0.4), (1.7, 0.7), (1.5, 1.05), (0.12, 3.5)], CANVAS, RED, CANVAS).mottled(0.03)
    door = decal([(-0.6, 0), (0.6, 0), (0, 1.9)], BARK.shade(0.5)).pitch(27).at(0, 0, -1.98)
    return cloth + door + beam((0.14, 3.1, 0), (-0.3, 4.2, 0), 0.06, BARK).around(4)


def workbench() -> Mesh:
    top = box(1.8, 0.14, 0.9, PLANK).at(y=0.86) + legs(1.5, 1.3, 0.6, 0.14, BARK).at(y=-0.44)
    mallet = beam((-0.6, 1.04, 0.2), (-0.2, 1.04, -0.1), 0.05, TIMBER) + box(0.14, 0.14, 0.26, IRON).at(
        -0.2, 1, -0.1
    )
    return top + mallet + ball(0.17, STONE, 5, 3).at(0.55, 1.1).rough(0.03)


def cabin() -> Mesh:
    footing = box(4.9, 0.9, 4.1, STONE).at(y=-0.7)
    walls = join(box(4.6, 0.4, 3.8, TIMBER.shade(1 - 0.12 * (n % 2))).at(y=0.2 + 0.4 * n) for n in range(6))
    posts = cylinder(0.22, 2.6, BARK, 6).at(2.3, 0, 1.9).pair()
    front = decal(arched(1.1, 2), RED).at(-0.9, 0.2, -0.02) + outdoors.window(CHALK, RED).at(1.1, 1)
    roof = outdoors.gable(4.6, 1.6, 3.8, PLANK, TURF).at(y=2.6) + box(0.6, 2, 0.6, STONE).at(1.3, 2.7, 0.7)
    return footing + walls + posts + posts.yaw(180) + front.at(z=-1.9) + roof


def cart() -> Mesh:
    """A land yacht, drawn about the centre of its body, since its wheels are drawn apart."""
    bed = box(1.5, 0.14, 2.8, PLANK).at(y=-0.25) + box(1.9, 0.1, 0.1, IRON).at(y=-0.3).yaw(90).row(2, 2).yaw(
        90
    )
    sides = box(0.08, 0.36, 2.8, RED).at(0.75, -0.15).pair() + box(1.5, 0.36, 0.08, RED).yaw(90).row(
        2, 2.72
    ).yaw(90).at(y=-0.15)
    benches = join(box(1.4, 0.1, 0.45, TIMBER).at(0, 0.2, z) for z in (-0.1, 0.95))
    rig = box(0.09, 3.2, 0.09, BARK).at(0, -0.1, -1.2) + _sail(1.5, 1.5).yaw(-14).at(0, 1.55, -1.2)
    return bed + sides + benches + rig


def wheel() -> Mesh:
    """A metre in radius, with its axle along X."""
    rim = box(0.66, 0.16, 0.26, BARK).at(y=0.82)
    spoke = box(0.13, 0.85, 0.12, PLANK)
    parts = join(rim.roll(36 * n) for n in range(10)) + join(spoke.roll(72 * n) for n in range(5))
    return (parts + cylinder(0.22, 0.4, IRON, 6).at(y=-0.2).pitch(90)).yaw(90)


def _sail(foot: float, height: float) -> Mesh:
    """A striped triangle that runs aft from the origin."""
    bands = join(
        decal(
            [(0, n / 5), (1 - n / 5, n / 5), (0.8 - n / 5 + 0.02, (n + 1) / 5), (0, (n + 1) / 5)],
            RED if n % 2 else CANVAS,
        )
        for n in range(5)
    )
    return bands.stretch(foot, height).two_sided().yaw(-90) + beam((0, 0, 0), (0, 0, foot + 0.1), 0.07, BARK)


def boat() -> Mesh:
    """Drawn about the centre of its body."""

    def strake(y: float, beam_m: float, length: float) -> list[Point]:
        side = [(0.62, 0.5), (1, 0.12), (0.85, -0.22), (0.45, -0.42)]
        right = [(x * beam_m / 2, y, z * length) for x, z in side]
        return [*right, (0, y + 0.12, -0.56 * length), *[(-x, y, z) for x, y, z in reversed(right)]]

    hull = loft([strake(-0.4, 1, 3.4), strake(0.05, 1.7, 4), strake(0.3, 1.85, 4.2)], TIMBER, CHALK)
    deck = loft([strake(0.3, 1.95, 4.3), strake(0.38, 1.95, 4.3)], RED)
    deck += loft([strake(0.36, 1.6, 3.9), strake(0.4, 1.6, 3.9)], PLANK)
    thwarts = join(box(1.5, 0.3, 0.4, TIMBER).at(0, 0.38, z) for z in (0.3, 1.45))
    rig = box(0.11, 5.2, 0.11, BARK, 0.6).at(0, 0.3, -0.9) + _sail(2.6, 3.3).yaw(-22).at(0, 2.1, -0.9)
    return hull + deck + thwarts + rig


def keg() -> Mesh:
    staves = [(0.3, 0), (0.35, 0.16), (0.36, 0.22), (0.38, 0.4), (0.36, 0.58), (0.35, 0.64), (0.3, 0.8)]
    return lathe(staves, PLANK, IRON, PLANK, PLANK, IRON, PLANK).mottled(0.04)


def beacon() -> Mesh:
    tower = lathe(
        [(2.3, -2), (1.9, 1), (1.6, 5), (1.45, 9.5), (2, 10.3), (2, 11)], STONE, STONE.shade(0.9), sides=7
    )
    merlons = box(0.9, 0.7, 0.35, STONE).at(0, 11, -1.62).around(7)
    door = decal(arched(1.1, 2.1), BARK).pitch(5).at(0, 0.1, -1.86)
    banner = slab([(-0.45, 0), (0, -0.5), (0.45, 0), (0.45, 3), (-0.45, 3)], 0.05, RED).at(0, 6.4, -1.52)
    return (tower + merlons).mottled(0.07) + door + banner + lathe([(0.5, 11), (1.1, 12)], IRON, sides=6)


def lighthouse() -> Mesh:
    shaft = lathe([(4.2 - 0.3 * n, 2 + 4.4 * n) for n in range(7)], CHALK, RED, sides=10)
    base = lathe([(5.6, -3), (5, 2)], STONE, sides=10).mottled()
    gallery = lathe([(2.4, 28.4), (3.6, 29.2), (3.6, 29.6)], IRON, sides=10)
    lamp = cylinder(1.9, 3, FLAME, 10).at(y=29.6) + box(0.2, 3, 0.2, IRON).at(1.9, 29.6).around(5)
    cap = cone(2.9, 2.6, RED, 10).at(y=32.6) + ball(0.4, IRON, 5, 3).at(y=35.3)
    door = decal(arched(1.6, 2.2), BARK).pitch(7).at(0, -0.2, -5.06)
    slits = join(panel(0.6, 1.1, IRON).pitch(4).at(0, 8 + 8.8 * n, 0.57 * n - 3.64) for n in range(3))
    return base + shaft + gallery + lamp + cap + door + slits


def models() -> dict[str, Mesh]:
    return {
        "campfire": campfire(),
        "flame": flame(),
        "tent": tent(),
        "workbench": workbench(),
        "cabin": cabin(),
        "cart": cart(),
        "wheel": wheel(),
        "boat": boat(),
        "keg": keg(),
        "signpost": outdoors.signpost(BARK, PLANK),
        "beacon": beacon(),
        "lighthouse": lighthouse(),
    }
