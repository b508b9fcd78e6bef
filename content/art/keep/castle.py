"""The castle's walls, towers and doors, and the dungeon's blocks, which fit a 4 m grid."""

import random

import outdoors
from keep import things
from keep.palette import BLUE, CRYPT, GOLD, IRON, MAGIC, MOSS_STONE, PLUM, RED, SHADOW, STONE, TIMBER, WOOD
from kit.mesh import Mesh, Paint, join
from kit.shapes import arched, box, cone, cylinder, decal, lathe, panel, slab, spot, tile


def _bricks(width: float, height: float, color: Paint, share: float = 0.22) -> Mesh:
    """A few picked-out stones, which suggest the rest."""
    dice = random.Random(round(width * height))
    return join(
        panel(0.9, 0.42, color.shade(dice.choice((0.87, 0.92, 1.07)))).at(
            column + 0.55 + 0.45 * (course % 2) - width / 2, 0.5 * course + 0.04, -0.015
        )
        for course in range(int(height * 2))
        for column in range(int(width - 0.5))
        if dice.random() < share
    )


def _masonry(width: float, height: float, depth: float, color: Paint, share: float = 0.22) -> Mesh:
    front = _bricks(width, height, color, share).at(z=-depth / 2)
    side = _bricks(depth, height, color, share).at(z=-width / 2).yaw(90)
    return box(width, height, depth, color) + (front + side).around(2)


def _battlements(length: float) -> Mesh:
    return box(1, 0.8, 0.5, STONE).row(round(length / 2), 2).at(y=0.3) + box(
        length, 0.5, 0.6, STONE.shade(0.92)
    ).at(y=-0.2)


def banner() -> Mesh:
    cloth = decal([(0, 0), (0.6, 0.5), (0.6, 2.6), (-0.6, 2.6), (-0.6, 0.5)], RED)
    emblem = decal([(0, 1), (0.36, 1.55), (0, 2.1), (-0.36, 1.55)], GOLD).at(z=-0.01)
    return (cloth + emblem + box(1.5, 0.08, 0.08, TIMBER).at(y=2.6)).at(z=-0.06)


def wall() -> Mesh:
    return _masonry(8, 5, 2.4, STONE) + box(8, 0.8, 2.7, MOSS_STONE) + _battlements(8).at(0, 5, -1.05)


def _spire(radius: float, height: float) -> Mesh:
    profile = [(radius, 0), (radius * 0.62, height * 0.28), (radius * 0.3, height * 0.62), (0, height)]
    flag = decal([(0, 0.7), (1.6, 1.05), (0, 1.4)], RED).two_sided() + cylinder(0.05, 1.7, IRON, 3).at(
        y=-0.25
    )
    return lathe(profile, BLUE, BLUE.shade(1.1), sides=10).mottled(0.04) + flag.at(y=height)


def tower() -> Mesh:
    profile = [(3, 0), (2.7, 1.2), (2.6, 7.4), (3.1, 8), (3.1, 9)]
    shaft = lathe(profile, MOSS_STONE, STONE, STONE.shade(0.88), STONE, sides=10).mottled(0.04)
    slits = decal(arched(0.45, 1.3), SHADOW).at(0, 5.2, -2.53).around(5)
    return shaft + slits + _spire(3.6, 5).at(y=9)


def gate_arch() -> Mesh:
    """Spans a gap 4 m wide and high, in a wall 8 m long."""
    haunch = slab([(2, 3), (2, 4), (0.9, 4)], 2.6, STONE.shade(0.9))
    pier = (_masonry(2, 4, 2.6, STONE).at(3) + haunch).pair()
    return (
        pier
        + _masonry(8, 3.5, 2.6, STONE).at(y=4)
        + _battlements(8).at(0, 7.5, -1.15)
        + banner().at(0, 4.4, -1.3)
    )


def portcullis() -> Mesh:
    bar = box(0.1, 3.7, 0.1, IRON).at(y=0.3) + cone(0.1, 0.3, IRON, 4).roll(180).at(y=0.3)
    return bar.row(8, 0.5) + join(box(4, 0.12, 0.16, TIMBER).at(y=0.7 + 0.95 * n) for n in range(4))


def door(planks: Paint, emblem: Mesh) -> Mesh:
    boards = box(0.49, 3, 0.2, planks).row(6, 0.5).mottled(0.08)
    straps = join(box(3, 0.16, 0.25, IRON).at(y=y) for y in (0.45, 2.45))
    return boards + straps + emblem.at(0, 1.5, -0.11).around(2)


def great_tower() -> Mesh:
    """Hollow below, with a doorway 3 m square in front."""
    room = _masonry(1, 4, 10, STONE).at(5.5).pair() + _masonry(10, 4, 1, STONE).at(z=4.5)
    room += _masonry(3.5, 4, 1, STONE).at(3.25, 0, -4.5).pair() + box(3, 1, 1.2, MOSS_STONE).at(0, 3, -4.5)
    light = decal(arched(1.2, 2.2), MOSS_STONE).at(z=-0.03) + decal(arched(0.8, 1.9), outdoors.LAMPLIGHT).at(
        0, 0.12, -0.05
    )
    upper = _masonry(12, 9, 10, STONE, 0.12) + light.row(3, 3.4).at(0, 5, -5).around(2)
    upper += light.row(2, 4).at(0, 5, -6).yaw(90).pair() + banner().scale(1.3).at(3.4, 0.2, -5).pair()
    clock = (
        spot(1.2, GOLD, 12) + spot(1.02, BLUE.shade(0.6), 12).at(z=-0.01) + _moon(BLUE.shade(0.6)).at(z=-0.02)
    )
    crown = _battlements(12).at(z=-5).around(2) + _battlements(10).at(z=-6).yaw(90).pair()
    crown += cylinder(3, 3, STONE, 10).mottled(0.04) + _spire(3.9, 6).at(y=3)
    return room + (upper + clock.at(0, 2, -5.04)).at(y=4) + crown.at(y=13)


def _moon(sky: Paint) -> Mesh:
    return spot(0.6, MAGIC, 10) + spot(0.5, sky, 10).at(0.25, 0.12, -0.005)


def crypt_entrance() -> Mesh:
    steps = join(tile(2, 0.4, CRYPT.shade(1 - 0.2 * n)).at(0, 0.06, 0.4 * n - 1.8) for n in range(4))
    front = decal(arched(2.5, 3), CRYPT.shade(1.25)).at(z=-0.03) + decal(arched(2, 2.7), SHADOW).at(z=-0.05)
    tomb = _masonry(4, 3.2, 3, CRYPT, 0.4) + outdoors.gable(4, 1.4, 3, CRYPT, IRON).at(y=3.2)
    return tomb + (front + steps.at(z=0.35) + spot(0.25, MAGIC, 4).at(0, 3.7, -0.02)).at(z=-1.5)


def stairs() -> Mesh:
    """Climbs 3 m toward the back, to daylight."""
    steps = join(
        box(3, 0.375 * (n + 1), 0.45, CRYPT.shade(1 + 0.06 * n)).at(z=0.45 * n - 1.6) for n in range(8)
    )
    daylight = decal(arched(2.2, 2.4), outdoors.LAMPLIGHT).at(0, 3, 1.68)
    return steps + box(4, 5.8, 0.3, CRYPT).at(z=1.85) + daylight


def dungeon_wall() -> Mesh:
    return _masonry(4, 3, 4, CRYPT, 0.45) + box(4.2, 0.3, 4.2, CRYPT.shade(0.55), 0.96).at(y=3)


def pillar() -> Mesh:
    return lathe(
        [(0.7, 0), (0.7, 0.3), (0.45, 0.5), (0.42, 2.8), (0.7, 3.05), (0.7, 3.3)], CRYPT.shade(1.2), sides=6
    ).mottled()


def throne() -> Mesh:
    back = slab(arched(1.5, 3), 0.3, GOLD).at(z=0.55) + decal(arched(1.1, 2), PLUM).at(0, 0.75, 0.39)
    return (
        box(1.5, 0.6, 1.3, IRON)
        + box(1.1, 0.15, 1, PLUM).at(y=0.6)
        + back
        + box(0.2, 1.1, 1.2, GOLD).row(2, 1.4)
    )


def tomb() -> Mesh:
    lid = box(1.3, 0.25, 2.5, CRYPT.shade(1.35), 0.88).yaw(6).at(y=0.7)
    return (
        box(1.1, 0.7, 2.3, CRYPT.shade(1.1))
        + lid
        + things.sword().pitch(-40).roll(90).scale(1.5).at(0, 0.98, 0.5)
    )


def models() -> dict[str, Mesh]:
    keyhole = spot(0.3, GOLD, 8) + (spot(0.08, SHADOW) + panel(0.07, 0.18, SHADOW).at(y=-0.18)).at(z=-0.01)
    lift = box(0.49, 0.2, 3, WOOD).row(6, 0.5).mottled(0.08) + box(3.02, 0.21, 0.15, IRON).at(z=1.2).around(2)
    return {
        "wall": wall(),
        "tower": tower(),
        "gate_arch": gate_arch(),
        "portcullis": portcullis(),
        "great_tower": great_tower(),
        "banner": banner(),
        "lift": lift,
        "locked_door": door(WOOD, keyhole),
        "moon_door": door(BLUE.shade(0.6), _moon(BLUE.shade(0.6))),
        "crypt_entrance": crypt_entrance(),
        "stairs": stairs(),
        "dungeon_wall": dungeon_wall(),
        "dungeon_floor": outdoors.chequer(3, 4 / 3, CRYPT.shade(0.95), CRYPT.shade(0.85), 0.09)
        .mottled()
        .at(y=0.02),
        "pillar": pillar(),
        "throne": throne(),
        "tomb": tomb(),
    }
