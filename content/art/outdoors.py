"""Plants, ground and building parts that every game draws in its own colours."""

import random
from collections.abc import Sequence

from kit.mesh import Mesh, Paint, glow, join, paint
from kit.shapes import ball, beam, box, cone, decal, disc, lathe, panel, scatter, slab, tile

LAMPLIGHT = glow("#ffdf8e")


def oak(leaves: Paint, bark: Paint) -> Mesh:
    trunk = lathe([(0.48, 0), (0.28, 0.5), (0.22, 2.6)], bark, sides=5)
    trunk += beam((0, 1.5, 0), (1, 2.7, 0.2), 0.22, bark, 0.6)
    crown = ball(1.7, leaves, 7).stretch(y=0.85).at(y=3.7)
    crown += ball(1.15, leaves.shade(1.12), 6, 3).at(1.25, 3, 0.3)
    crown += ball(1.2, leaves.shade(0.9), 6, 3).at(-1.1, 2.95, -0.4)
    return trunk + crown.rough(0.17).mottled()


def pine(needles: Paint, bark: Paint) -> Mesh:
    tiers = join(
        cone(1.8 - 0.4 * tier, 2.3 - 0.15 * tier, needles.shade(0.88 + 0.08 * tier), 7)
        .yaw(25 * tier)
        .at(y=1.1 + 1.1 * tier)
        for tier in range(4)
    )
    return lathe([(0.34, 0), (0.2, 1.4)], bark, sides=5) + tiers.rough(0.08).mottled(0.04)


def bush(leaves: Paint, berries: Paint) -> Mesh:
    clump = ball(0.62, leaves).at(y=0.42) + ball(0.45, leaves.shade(1.12), 5, 3).at(0.5, 0.3, 0.15)
    fruit = join(ball(0.07, berries, 3, 2).at(0.56).roll(12 + 13 * (n % 3)).yaw(67 * n) for n in range(6))
    return clump.rough(0.06).mottled() + fruit.at(y=0.42)


def rock(stone: Paint) -> Mesh:
    boulders = ball(1, stone).stretch(y=0.85).at(y=0.45) + ball(0.45, stone, 5, 3).at(0.9, 0.15, -0.5)
    return boulders.rough(0.15).mottled()


def tuft(green: Paint) -> Mesh:
    return decal([(-0.04, 0), (0.04, 0), (0, 0.32)], green).two_sided().pitch(-20).at(z=-0.04).around(3)


def flower(petals: Paint, green: Paint) -> Mesh:
    bloom = disc(0.11, petals, 5) + disc(0.04, paint("#f7c948"), 4).at(y=0.01)
    return decal([(-0.02, 0), (0.02, 0), (0, 0.3)], green).two_sided() + bloom.pitch(18).at(y=0.3)


def flowers(petals: Sequence[Paint], green: Paint) -> Mesh:
    return scatter([plant for color in petals for plant in (flower(color, green), tuft(green))] * 2, 1.5)


def stones(count: int, size: float, color: Paint) -> list[Mesh]:
    """Flat cobbles, to scatter."""
    dice = random.Random(count)
    return [
        disc(size * dice.uniform(0.7, 1.1), color.shade(dice.uniform(0.9, 1.06)), 5) for _ in range(count)
    ]


def cobbled_circle(radius: float, ground: Paint, cobble: Paint) -> Mesh:
    cobbles = scatter(stones(round(radius * radius * 1.6), 0.42, cobble), radius - 0.6)
    return disc(radius, ground, 14).at(y=0.035) + cobbles.at(y=0.045)


def chequer(count: int, step: float, light: Paint, dark: Paint, gap: float = 0) -> Mesh:
    middle = (count - 1) / 2
    return join(
        tile(step - gap, step - gap, dark if (x + z) % 2 else light).at(
            (x - middle) * step, 0, (z - middle) * step
        )
        for x in range(count)
        for z in range(count)
    )


def rail_fence(length: float, wood: Paint) -> Mesh:
    rails = join(box(length, 0.11, 0.06, wood).roll(lean).at(y=y) for y, lean in ((0.35, 1), (0.72, -1)))
    return box(0.15, 1, 0.15, wood.shade(0.85), 0.8).row(round(length / 2) + 1, 1.92) + rails


def lamp_post(post: Paint) -> Mesh:
    pole = lathe([(0.16, 0), (0.06, 0.4), (0.05, 2.05), (0.16, 2.12)], post, sides=5)
    return pole + box(0.2, 0.32, 0.2, LAMPLIGHT, 1.4).at(y=2.12) + cone(0.3, 0.2, post, 4).at(y=2.44)


def gable(width: float, rise: float, depth: float, wall: Paint, tiles: Paint) -> Mesh:
    """A roof in overlapping courses, its ridge along Z, and the wall beneath it."""
    half, courses = width / 2 + 0.5, 4
    roof = box(0.34, 0.2, depth + 1, tiles.shade(0.78)).at(y=rise + 0.1)
    for course in range(courses):
        inner, outer = half * course / courses, half * (course + 1) / courses + 0.06
        top, foot = (rise * (1 - 2 * x / width) for x in (inner, outer))
        outline = [(inner, top), (outer, foot), (outer, foot + 0.3), (inner, top + 0.18)]
        roof += slab(outline, depth + 0.8, tiles.shade(1 - 0.07 * (course % 2))).pair()
    return slab([(-width / 2, 0), (width / 2, 0), (0, rise)], depth, wall) + roof


def window(frame: Paint, shutters: Paint, glass: Paint = LAMPLIGHT) -> Mesh:
    panes = panel(0.3, 0.34, glass).row(2, 0.36)
    sash = panel(0.82, 0.9, frame) + (panes.at(y=0.08) + panes.at(y=0.48)).at(z=-0.015)
    return (sash + panel(0.28, 0.9, shutters).row(2, 1.12)).at(z=-0.03)


def signpost(wood: Paint, board: Paint) -> Mesh:
    lines = join(
        panel(width, 0.05, wood.shade(0.6)).at(0, y, -0.115) for width, y in ((0.7, 1.3), (0.5, 1.14))
    )
    return box(0.12, 1.6, 0.12, wood) + box(1, 0.52, 0.06, board).at(0, 0.98, -0.08) + lines


def hay_bale() -> Mesh:
    straw = box(1.2, 0.7, 0.8, paint("#e6c35c")).rough(0.03).mottled()
    return straw + box(0.05, 0.74, 0.87, paint("#a9803a")).row(2, 0.6)


def pumpkin() -> Mesh:
    lobes = ball(0.22, paint("#ec8a2c"), 5).stretch(y=1.1).at(0.13, 0.22).around(5).mottled()
    return lobes + box(0.07, 0.16, 0.07, paint("#5d7d3a"), 0.6).roll(12).at(y=0.4)


def bench(wood: Paint, frame: Paint) -> Mesh:
    back = join(box(1.8, 0.14, 0.05, wood).at(0, y, 0.25) for y in (0.56, 0.76))
    end = box(0.08, 0.4, 0.44, frame) + box(0.08, 0.88, 0.06, frame).at(z=0.3)
    return box(1.8, 0.06, 0.5, wood).at(y=0.39) + back + end.row(2, 1.5)


def bunting(colors: Sequence[Paint], wood: Paint) -> Mesh:
    def sag(x: float, y: float, z: float) -> tuple[float, float, float]:
        return (x, y + 2.6 + 0.06 * x * x, z)

    flags = join(
        decal([(-0.3, 0), (0, -0.45), (0.3, 0)], colors[n % len(colors)]).at(0.6 * n - 2.7) for n in range(10)
    )
    return flags.two_sided().warp(sag) + box(0.1, 3.25, 0.1, wood).row(2, 6)
