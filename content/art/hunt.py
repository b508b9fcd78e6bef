"""Bunny Hunt: a clipped garden in autumn."""

import outdoors
from cast import animals, moves, people
from kit.mesh import TINT, Mesh, glow, join, paint
from kit.rig import Figure
from kit.shapes import arched, ball, beam, box, cushion, cylinder, decal, disc, dome, lathe, panel, tile

HEDGE, LAWN, LEAF = paint("#3f8a4a"), paint("#8fc45a"), paint("#5fb04a")
AMBER, RUST, CREAM = paint("#eda33b"), paint("#c9532f"), paint("#fbf0d5")
LOG, BARK, SOIL = paint("#b9814a"), paint("#6f4a2f"), paint("#7a5236")
BRASS, TEAL, SLATE = paint("#efbf4a"), paint("#2f7f7a"), paint("#2f4440")


def hunting_cap() -> Mesh:
    flaps = box(0.06, 0.24, 0.2, CREAM).at(0.32, 0.22, 0.02).pair()
    peak = box(0.42, 0.04, 0.22, RUST.shade(0.8)).at(0, 0.43, -0.42)
    return dome(0.45, 0.32, RUST).at(y=0.42) + peak + flaps + ball(0.06, CREAM, 5, 3).at(y=0.74)


def hunter() -> Figure:
    pockets = panel(0.11, 0.1, TINT.shade(0.7)).at(0.11, 0.9, -0.165).pair()
    satchel = cushion(0.34, 0.32, 0.16, LOG).at(0, 0.82, 0.22)
    outfit = people.Outfit(
        people.short_hair(BARK),
        sleeves=TINT.shade(0.85),
        trousers=paint("#7d7448"),
        extras=people.belt(BARK, BRASS) + (pockets + satchel).on("back"),
    )
    return people.person(outfit, moves.EVERYONE | moves.SOCIAL | moves.ARMED | moves.GARDENING)


def blunderbuss() -> Mesh:
    barrel = lathe([(0.04, 0), (0.045, 0.45), (0.12, 0.62), (0.03, 0.55)], BRASS, BRASS, SLATE, sides=6)
    stock = beam((0, 0.05, -0.25), (0, -0.03, 0.22), 0.08, BARK, 1.6)
    return barrel.pitch(-90).at(0, 0.1, -0.08) + stock


def carrot() -> Mesh:
    root = lathe([(0.05, 0), (0.1, 0.2), (0.06, 0.26)], paint("#f5822a"), sides=6)
    leaves = ball(0.05, LEAF, 3, 2).stretch(y=3.4).at(y=0.15).roll(24).around(4).at(y=0.23)
    return dome(0.24, 0.07, SOIL, 6) + root + leaves.mottled(0.12)


def hedge(length: int) -> Mesh:
    clumps = join(
        cushion(2.16, 1.6, 1.04, HEDGE, 0.2).rough(0.04, n).at(2 * n + 1 - length / 2)
        for n in range(length // 2)
    )
    sprig = ball(0.27, HEDGE.shade(1.15), 5, 2).stretch(1.2, 0.9, 0.5)
    sides = join(
        sprig.roll(50 * n).at(0.5 * n + 0.25 - length / 2, 0.45 + 0.35 * (n * 2 % 3), 0.5 * (-1) ** n)
        for n in range(2 * length)
    )
    return (clumps + sides + sprig.pitch(90).row(length, 0.9).rough(0.08).at(y=1.6)).mottled()


def burrow() -> Mesh:
    mouth = decal(arched(0.55, 0.42), paint("#2c1d16")).pitch(22).at(0, 0.01, -0.8)
    mound = dome(0.8, 0.6, SOIL).rough(0.02).mottled() + dome(0.58, 0.22, LEAF).at(y=0.43)
    return mound + mouth + outdoors.tuft(LEAF).at(0.15, 0.6)


def lodge() -> Mesh:
    walls = join(box(7.4, 0.42, 5, LOG.shade(1 - 0.1 * (n % 2))).at(y=0.42 * n) for n in range(7))
    corners = cylinder(0.3, 2.95, BARK, 6).at(3.7, 0, 2.5).pair()
    front = decal(arched(1.6, 2.4), BARK).at(z=-0.02) + decal(arched(1.3, 2.25), TEAL).at(z=-0.04)
    front += outdoors.window(CREAM, TEAL).at(2.2, 1.1).pair() + carrot().scale(2.4).roll(50).at(
        0.5, 3.3, -0.1
    )
    chimney = box(0.8, 3, 0.8, paint("#a39a8f")).at(2.2, 3, 0.8)
    roof = outdoors.gable(7.4, 2.7, 5, CREAM, RUST).at(y=2.94)
    return walls + corners + corners.yaw(180) + front.at(z=-2.5) + roof + chimney


def scoreboard() -> Mesh:
    rows = join(
        (panel(1.4 - 0.2 * n, 0.09, CREAM).at(0.3 + 0.1 * n) + panel(0.3, 0.09, BRASS).at(-0.85)).at(
            y=2.2 - 0.3 * n
        )
        for n in range(4)
    )
    board = box(2.7, 1.7, 0.12, LOG).at(y=0.95) + panel(2.45, 1.45, SLATE).at(0, 1.07, -0.07)
    return (
        box(0.18, 2.8, 0.18, BARK).row(2, 2.7)
        + board
        + rows.at(z=-0.08)
        + box(3.1, 0.25, 0.5, RUST, 0.85).at(y=2.75)
    )


def arch() -> Mesh:
    bow = join(ball(0.44, HEDGE, 6, 3).at(1.65).roll(angle) for angle in range(0, 181, 20)).stretch(
        1, 0.8, 0.8
    )
    blooms = join(ball(0.11, AMBER, 4, 2).at(1.65, 0, 0.33 * (-1) ** n).roll(15 * n) for n in range(13))
    posts = cushion(0.7, 2, 0.65, HEDGE, 0.12).row(2, 3.3)
    return (posts + bow.rough(0.04).at(y=2)).mottled() + blooms.stretch(y=0.8).at(y=2)


def trophy() -> Mesh:
    cup = lathe([(0.3, 0), (0.07, 0.14), (0.07, 0.36), (0.34, 0.6), (0.4, 1), (0.1, 0.75)], BRASS)
    handle = beam((0.36, 0.9, 0), (0.58, 0.82, 0), 0.06, BRASS) + beam(
        (0.58, 0.85, 0), (0.3, 0.56, 0), 0.06, BRASS
    )
    return (
        box(1, 0.2, 1, CREAM.shade(0.85))
        + box(0.8, 0.8, 0.8, CREAM, 0.9).at(y=0.2)
        + (cup + handle.pair()).at(y=1)
    )


def models() -> dict[str, Mesh | Figure]:
    return {
        "hunter": hunter(),
        "bunny": animals.rabbit(),
        "hunting_cap": hunting_cap(),
        "blunderbuss": blunderbuss(),
        "pellet": ball(0.08, glow("#ffe9a8")),
        "carrot": carrot(),
        "hedge": hedge(2),
        "hedge_block": hedge(2).stretch(1, 1.25, 2),
        "hedge_long": hedge(8),
        "burrow": burrow(),
        "lawn": (tile(2, 8, LAWN).row(2, 4).at(-1) + tile(2, 8, LAWN.shade(0.92)).row(2, 4).at(1)).at(
            y=0.015
        ),
        "patio": outdoors.cobbled_circle(6, paint("#cdb58c"), paint("#e6d5b2"))
        + disc(6.3, SOIL, 14).at(y=0.025),
        "lodge": lodge(),
        "scoreboard": scoreboard(),
        "arch": arch(),
        "trophy": trophy(),
        "bench": outdoors.bench(LOG, BARK),
        "lantern": outdoors.lamp_post(SLATE),
        "bunting": outdoors.bunting([RUST, CREAM, TEAL, AMBER], BARK),
        "fence": outdoors.rail_fence(2, CREAM),
        "hay_bale": outdoors.hay_bale(),
        "pumpkin": outdoors.pumpkin(),
        "oak": outdoors.oak(AMBER, BARK),
        "pine": outdoors.pine(paint("#37755a"), BARK),
        "bush": outdoors.bush(RUST, BRASS),
        "flowers": outdoors.flowers([CREAM, AMBER, RUST], HEDGE),
    }
