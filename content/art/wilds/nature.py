"""What grows and lies on the land. Each reaches a little below y = 0, so that none floats on a slope."""

import outdoors
from kit.mesh import Mesh, Paint, join
from kit.shapes import ball, beam, box, cone, decal, lathe, panel, scatter
from wilds.palette import BARK, CHALK, FIR, GOLD, IRON, LEAF, LUPIN, RED, STONE, TIMBER, TURF


def fir() -> Mesh:
    tiers = join(
        cone(2.5 - 0.45 * tier, 3.4 - 0.2 * tier, FIR.shade(0.85 + 0.09 * tier), 6)
        .yaw(30 * tier)
        .at(y=2 + 1.7 * tier)
        for tier in range(5)
    )
    return lathe([(0.45, -0.6), (0.26, 2.4)], BARK, sides=5) + tiers.rough(0.12).mottled(0.05)


def birch() -> Mesh:
    trunk = lathe([(0.26, -0.6), (0.13, 4.6)], CHALK, sides=5)
    marks = join(
        panel(0.15, 0.08, IRON).at(0, 0.5 + 0.62 * n, 0.013 * n - 0.2).yaw(144 * n) for n in range(4)
    )
    crown = ball(1.5, GOLD, 6, 4).stretch(y=1.5).at(y=5.4) + ball(1.05, GOLD.shade(0.9), 5, 3).at(
        0.9, 3.9, 0.4
    )
    crown += ball(0.95, GOLD.shade(1.08), 5, 3).at(-0.9, 4.4, -0.4)
    return trunk + marks + crown.rough(0.16).mottled(0.08)


def beech() -> Mesh:
    trunk = lathe([(0.75, -0.6), (0.38, 0.6), (0.3, 3.6)], BARK, sides=5)
    trunk += beam((0, 2.2, 0), (1.6, 4, 0.3), 0.3, BARK, 0.6)
    crown = ball(2.6, LEAF, 7).stretch(y=0.8).at(y=5.6) + ball(1.7, LEAF.shade(1.14), 5, 3).at(2, 4.5, 0.5)
    crown += ball(1.8, LEAF.shade(0.88), 5, 3).at(-1.7, 4.5, -0.7)
    return trunk + crown.rough(0.25).mottled(0.07)


def boulder() -> Mesh:
    rock = ball(1.25, STONE, 6).stretch(y=0.85).at(y=0.35) + ball(0.55, STONE.shade(0.9), 5, 3).at(
        1.1, 0.05, -0.6
    )
    return rock.rough(0.18).mottled(0.08) + ball(0.6, TURF, 5, 2).stretch(y=0.3).at(-0.15, 1.2, 0.1)


def bush() -> Mesh:
    clump = ball(0.75, LEAF.shade(0.8)).at(y=0.4) + ball(0.5, LEAF.shade(0.95), 5, 3).at(0.6, 0.25, 0.2)
    return clump.rough(0.07).mottled()


def berries() -> Mesh:
    return join(ball(0.09, RED, 3, 2).at(0.7).roll(8 + 19 * (n % 3)).yaw(47 * n) for n in range(9)).at(y=0.4)


def _spike(color: Paint, height: float) -> Mesh:
    stem = decal([(-0.025, -0.3), (0.025, -0.3), (0, height)], LEAF).two_sided()
    return stem + cone(0.09, 0.42, color, 3).at(y=height - 0.3)


def lupins() -> Mesh:
    colors = (LUPIN, LUPIN.shade(1.2), CHALK, LUPIN, LUPIN.shade(0.85), GOLD)
    spikes = [_spike(color, 0.55 + 0.12 * (n % 3)) for n, color in enumerate(colors * 2)]
    return scatter([*spikes, *[outdoors.tuft(LEAF).scale(1.9).at(y=-0.12)] * 4], 1.5)


def reeds() -> Mesh:
    reed = decal([(-0.035, -0.4), (0.035, -0.4), (0, 1.4)], TURF).two_sided() + box(
        0.06, 0.26, 0.06, TIMBER
    ).at(y=1)
    return scatter([reed.roll(4 * (n % 4) - 6).scale(0.8 + 0.1 * (n % 3)) for n in range(7)], 0.8)


def models() -> dict[str, Mesh]:
    return {
        "fir": fir(),
        "birch": birch(),
        "beech": beech(),
        "boulder": boulder(),
        "bush": bush(),
        "berries": berries(),
        "lupins": lupins(),
        "reeds": reeds(),
    }
