"""The ranger, what a ranger carries, and the animals."""

from cast import animals, moves, people
from kit.mesh import TINT, Mesh, join
from kit.rig import Figure
from kit.shapes import ball, beam, box, cone, cushion, cylinder, decal
from wilds.palette import BARK, CHALK, FLAME, GOLD, IRON, LEATHER, PLANK, RED, TIMBER


def ranger() -> Figure:
    hood = cushion(0.66, 0.26, 0.6, TINT, 0.1).at(0, 0.36, 0.02) + cushion(0.68, 0.5, 0.36, TINT, 0.1).at(
        z=0.16
    )
    hood += cone(0.17, 0.3, TINT.shade(0.9), 5).pitch(105).at(0, 0.42, 0.3)
    cape = box(0.62, 0.62, 0.05, TINT.shade(0.85), 0.75).pitch(-9).at(0, 0.58, 0.28)
    fletching = join(box(0.05, 0.14, 0.02, RED).at(0.04 * n - 0.04, 0.52, 0.02 * (n % 2)) for n in range(3))
    quiver = (cylinder(0.08, 0.5, LEATHER, 6) + fletching).roll(-24).at(-0.1, 0.72, 0.34)
    outfit = people.Outfit(
        people.short_hair(BARK).scale(0.98) + hood,
        skin=people.TAN,
        shirt=PLANK,
        sleeves=LEATHER,
        trousers=IRON.shade(1.3),
        extras=people.belt(BARK, GOLD) + (cape + quiver).on("back"),
    )
    return people.person(
        outfit, moves.EVERYONE | moves.SOCIAL | moves.ARMED | moves.GARDENING | moves.OUTDOORS
    )


def bow() -> Mesh:
    limb = beam((0, 0, 0), (0, 0.3, 0.03), 0.045, TIMBER) + beam(
        (0, 0.29, 0.03), (0, 0.55, 0.17), 0.04, TIMBER, 0.5
    )
    return limb + limb.roll(180) + box(0.012, 1.1, 0.012, CHALK).at(0, -0.55, 0.17)


def arrow() -> Mesh:
    vanes = decal([(-0.07, 0), (0.07, 0), (0, 0.22)], RED).two_sided()
    shaft = box(0.025, 0.75, 0.025, PLANK) + cone(0.045, 0.14, IRON, 4).at(y=0.75) + vanes + vanes.yaw(90)
    return shaft.pitch(-90).at(z=0.6)


def wings() -> Mesh:
    feathers = join(
        decal(
            [(0, -0.07), (1.25 - 0.14 * n, -0.12), (1.4 - 0.14 * n, 0), (0, 0.07)], CHALK.shade(1 - 0.05 * n)
        )
        .roll(8 - 15 * n)
        .at(0.1, 0.36, 0.22 + 0.01 * n)
        for n in range(5)
    )
    return feathers.two_sided().pair()


def lantern() -> Mesh:
    glass = box(0.11, 0.15, 0.11, FLAME).at(y=-0.26)
    return glass + cone(0.11, 0.09, IRON, 4).at(y=-0.11) + box(0.14, 0.03, 0.14, IRON).at(y=-0.29)


def horse() -> Figure:
    mane = BARK.shade(0.55)
    body = cushion(0.58, 0.6, 1.5, TINT, 0.15).at(y=0.8) + beam((0, 1.3, 0.72), (0, 0.6, 1), 0.17, mane, 0.5)
    head = beam((0, -0.15, 0.08), (0, 0.55, -0.3), 0.36, TINT, 0.7) + beam(
        (0, 0, 0.2), (0, 0.74, -0.2), 0.14, mane
    )
    skull = cushion(0.27, 0.29, 0.36, TINT) + box(0.21, 0.3, 0.22, TINT.shade(0.8), 0.85).pitch(-90).at(
        0, 0.12, -0.16
    )
    skull += animals.eyes(0.085, 0.21, -0.184) + cone(0.055, 0.17, TINT, 4).at(0.09, 0.27, 0.1).pair()
    leg = box(0.11, 0.92, 0.12, TINT.shade(0.85), 1.9) + box(0.15, 0.12, 0.17, mane)
    head += skull.pitch(-22).at(0, 0.42, -0.42)
    return animals.quadruped(animals.Build(body, head, leg, (0, 1.25, -0.58), (0.18, 0.9, 0.54)))


def saddle() -> Mesh:
    blanket = cushion(0.64, 0.34, 0.66, RED, 0.12).at(y=0.19)
    return (
        blanket + cushion(0.36, 0.1, 0.5, LEATHER).at(y=0.51) + ball(0.06, LEATHER, 5, 3).at(0, 0.64, -0.22)
    )


def models() -> dict[str, Mesh | Figure]:
    return {
        "ranger": ranger(),
        "bow": bow(),
        "arrow": arrow(),
        "wings": wings(),
        "lantern": lantern(),
        "horse": horse(),
        "saddle": saddle(),
        "deer": animals.deer(),
        "hare": animals.rabbit(),
    }
