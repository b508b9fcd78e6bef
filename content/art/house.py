"""House: a pastel suburb. Everything fits a 1 m grid; seats are 0.45 m high and worktops 0.9 m."""

from collections.abc import Callable

import outdoors
from cast import moves, people
from kit.mesh import TINT, Face, Mesh, Paint, glow, join, paint
from kit.rig import Figure
from kit.shapes import (
    ball,
    beam,
    box,
    cone,
    cushion,
    cylinder,
    disc,
    dome,
    lathe,
    legs,
    panel,
    slab,
    spot,
    tile,
)

WHITE, STEEL, CHARCOAL = paint("#faf7f0"), paint("#b9c2c9"), paint("#3a3f4b")
MINT, CORAL, BUTTER, SKY = paint("#94d8c3"), paint("#f2836f"), paint("#f8d878"), paint("#9fd2ee")
BEECH, WALNUT, LEAF, NAVY = paint("#dfb27c"), paint("#93643f"), paint("#62b56a"), paint("#47608f")
WALL_HEIGHT, WALL_DEPTH, LOW_WALL_HEIGHT = 2.4, 0.14, 0.9
STOREY_HEIGHT, ROOF_RISE = 2.5, 0.5


def resident(hair: Mesh, skin: Paint, trousers: Paint, dress: bool = False) -> Figure:
    collar = box(0.3, 0.05, 0.33, WHITE).at(y=1.18).on("back")
    extras = collar + (people.skirt(TINT.shade(0.9), 0.26) if dress else Mesh())
    outfit = people.Outfit(hair, skin, trousers=trousers, boots=WHITE, extras=extras)
    return people.person(outfit, moves.EVERYONE | moves.SOCIAL | moves.AT_HOME)


def fridge() -> Mesh:
    handles = box(0.04, 0.4, 0.05, WHITE).at(0.3, 0.75) + box(0.04, 0.25, 0.05, WHITE).at(0.3, 1.38)
    notes = panel(0.14, 0.17, BUTTER).roll(8).at(-0.12, 1.45) + panel(0.16, 0.13, CORAL).roll(-6).at(
        -0.05, 0.95
    )
    front = handles + notes + panel(0.76, 0.025, MINT.shade(0.6)).at(y=1.27)
    return cushion(0.9, 1.9, 0.76, MINT, 0.07) + front.at(z=-0.385)


def _cabinet(width: float = 1) -> Mesh:
    doors = (
        panel(width * 0.42, 0.62, MINT).at(width * 0.23, 0.16) + spot(0.025, WALNUT).at(0.08, 0.66, -0.005)
    ).pair()
    return box(width - 0.02, 0.84, 0.74, WHITE) + doors.at(z=-0.375) + box(width, 0.06, 0.8, BEECH).at(y=0.84)


def stove() -> Mesh:
    rings = (disc(0.15, CHARCOAL) + disc(0.08, CORAL).at(y=0.004)).row(2, 0.44).at(0, 0.905, 0.17).around(2)
    oven = panel(0.72, 0.42, CHARCOAL).at(y=0.18) + panel(0.54, 0.24, glow("#f6a55a")).at(0, 0.26, -0.005)
    front = oven + box(0.7, 0.035, 0.08, STEEL).at(y=0.64) + spot(0.04, CORAL).row(4, 0.19).at(y=0.78)
    return (
        box(0.98, 0.9, 0.76, WHITE)
        + rings
        + front.at(z=-0.385)
        + box(0.98, 0.14, 0.05, STEEL).at(0, 0.9, 0.355)
    )


def sink() -> Mesh:
    basin = box(0.72, 0.02, 0.54, STEEL).at(y=0.9) + tile(0.6, 0.42, SKY.shade(0.9)).at(y=0.925)
    tap = cylinder(0.025, 0.28, STEEL, 5).at(0, 0.9, 0.31) + box(0.045, 0.04, 0.22, STEEL).at(0, 1.15, 0.22)
    return _cabinet() + basin + tap


def chair() -> Mesh:
    back = box(0.05, 0.5, 0.05, BEECH).row(2, 0.4).at(0, 0.42, 0.21) + box(0.48, 0.2, 0.06, CORAL).at(
        0, 0.75, 0.2
    )
    return legs(0.4, 0.4, 0.42, 0.05, BEECH) + box(0.5, 0.06, 0.5, CORAL).at(y=0.39) + back


def bed() -> Mesh:
    frame = box(1.2, 0.2, 1.96, WALNUT).at(y=0.1) + cushion(1.2, 1, 0.1, WALNUT, 0.04).at(z=0.95)
    frame += box(1.2, 0.56, 0.06, WALNUT).at(z=-0.97)
    bedding = cushion(1.1, 0.2, 1.86, WHITE).at(y=0.28) + cushion(0.7, 0.13, 0.36, WHITE).at(0, 0.47, 0.66)
    quilt = cushion(1.22, 0.29, 1.3, TINT).at(0, 0.25, -0.28) + cushion(1.24, 0.24, 0.22, WHITE).at(
        0, 0.32, 0.3
    )
    return frame + bedding + quilt


def sofa(seats: int) -> Mesh:
    width = 0.8 * seats + 0.4
    frame = box(width - 0.1, 0.2, 0.8, TINT.shade(0.8)).at(y=0.1) + legs(width - 0.3, 0.1, 0.6, 0.08, WALNUT)
    frame += cushion(0.22, 0.52, 0.9, TINT.shade(0.88), 0.07).row(2, width - 0.22).at(y=0.1)
    seat = cushion(0.79, 0.17, 0.7, TINT).at(0, 0.28, -0.1) + cushion(0.79, 0.6, 0.26, TINT, 0.08).at(
        0, 0.26, 0.32
    )
    pillow = cushion(0.32, 0.3, 0.12, BUTTER).pitch(20).yaw(25).at(width / 2 - 0.42, 0.44, 0.06)
    return frame + seat.row(seats, 0.79) + pillow


def plant() -> Mesh:
    leaf = ball(0.13, LEAF, 4, 2).stretch(1.2, 3.2, 0.3).at(y=0.4)
    leaves = leaf.pitch(32).scale(0.85).around(5) + leaf.pitch(10).around(3)
    return lathe([(0.16, 0), (0.23, 0.38), (0.19, 0.36)], CORAL, WALNUT) + leaves.mottled(0.12).at(y=0.36)


def television(on: bool) -> Mesh:
    stand = box(1.4, 0.32, 0.5, WALNUT).at(y=0.14) + legs(1.2, 0.14, 0.36, 0.06, CHARCOAL)
    stand += panel(0.6, 0.22, BEECH).row(2, 0.66).at(0, 0.19, -0.255)
    screen = panel(1.1, 0.62, glow("#8fd6ff") if on else paint("#566178"))
    if on:
        screen += (panel(1.1, 0.2, glow("#7fd07a")) + spot(0.09, glow("#ffe680"), 8).at(0.3, 0.45)).at(
            z=-0.004
        )
    cabinet = box(1.22, 0.74, 0.08, CHARCOAL).at(y=0.56) + box(0.3, 0.1, 0.2, CHARCOAL, 0.4).at(y=0.46)
    return stand + cabinet + screen.at(0, 0.62, -0.045)


def bookshelf() -> Mesh:
    case = box(0.05, 1.9, 0.4, WALNUT).row(2, 0.95) + box(0.9, 1.9, 0.03, WALNUT.shade(0.8)).at(z=0.18)
    case += join(box(0.9, 0.05, 0.38, WALNUT).at(y=0.462 * n) for n in range(5))
    spines = [CORAL, NAVY, BUTTER, MINT, WHITE]
    return case + join(
        box(0.13, 0.26 + 0.04 * (n * 5 % 3), 0.26, spines[n * 3 % 5]).at(
            0.14 * (n % 6) - 0.36, 0.05 + 0.462 * (n // 6)
        )
        for n in range(23)
        if n % 7 != 4
    )


def mug() -> Mesh:
    return lathe([(0.05, 0), (0.06, 0.12), (0.05, 0.11)], WHITE, WALNUT, sides=6) + box(
        0.05, 0.06, 0.02, WHITE
    ).at(0.07, 0.03)


def coffee_machine() -> Mesh:
    body = (
        box(0.46, 0.4, 0.2, CORAL).at(z=0.14)
        + cushion(0.5, 0.2, 0.48, CORAL).at(y=0.3)
        + box(0.46, 0.03, 0.44, STEEL)
    )
    dials = spot(0.04, WHITE).at(0.1, 0.4) + spot(0.025, glow("#9dff9a")).at(-0.1, 0.4)
    spout = cylinder(0.05, 0.08, CHARCOAL, 6).at(0, 0.22, -0.1)
    return _cabinet(0.8).stretch(z=0.875) + (body + dials.at(z=-0.245) + spout + mug().at(0, 0.03, -0.1)).at(
        y=0.9
    )


def stereo() -> Mesh:
    speaker = spot(0.16, CHARCOAL, 8) + spot(0.06, STEEL).at(z=-0.004)
    front = speaker.row(2, 0.54).at(y=0.5) + panel(0.16, 0.07, glow("#ffd27a")).at(y=0.6)
    record = (disc(0.17, CHARCOAL, 10) + disc(0.05, CORAL).at(y=0.004)).at(y=0.755)
    return (
        legs(0.8, 0.25, 0.3, 0.05, WALNUT) + box(1, 0.5, 0.45, BEECH).at(y=0.25) + front.at(z=-0.23) + record
    )


def shower() -> Mesh:
    walls = box(1, 2.1, 0.05, SKY).at(z=0.475) + box(0.05, 2.1, 0.95, SKY.shade(0.93)).at(0.475, 0, -0.025)
    rose = beam((0, 1, 0.43), (0, 2, 0.43), 0.04, STEEL) + beam((0, 2, 0.43), (0, 2.02, 0.1), 0.04, STEEL)
    curtain = join(
        box(0.08, 1.8, 0.16, (WHITE, CORAL)[n % 2]).at(-0.46, 0.25, 0.36 - 0.16 * n) for n in range(4)
    )
    return box(0.98, 0.1, 0.98, WHITE) + walls + rose + cone(0.13, 0.08, STEEL).at(0, 1.93, 0.1) + curtain


def toilet() -> Mesh:
    bowl = lathe([(0.17, 0), (0.14, 0.18), (0.25, 0.4), (0.25, 0.45)], WHITE, WHITE, MINT).stretch(z=1.15)
    return bowl.at(z=-0.08) + cushion(0.48, 0.5, 0.2, WHITE, 0.03).at(0, 0.38, 0.28)


def _plate() -> Mesh:
    return lathe([(0.1, 0), (0.19, 0.035), (0.12, 0.02)], WHITE)


def meal() -> Mesh:
    greens = ball(0.04, LEAF, 4, 2).at(0.1, 0.05).around(3)
    return _plate() + dome(0.11, 0.08, BUTTER).at(y=0.02) + dome(0.06, 0.04, CORAL, 5).at(y=0.085) + greens


def dishes() -> Mesh:
    smears = disc(0.05, WALNUT, 5).at(0.04, 0.115) + disc(0.03, CORAL, 5).at(-0.05, 0.115, 0.04)
    return join(_plate().at(0.015 * (n % 2), 0.045 * n) for n in range(3)) + smears + mug().at(0.25, 0, 0.05)


def _wall(width: float, bottom: float, top: float) -> Mesh:
    plaster = box(width, top - bottom - 0.03, WALL_DEPTH - 0.02, TINT).at(y=bottom)
    skirting = box(width, 0.12, WALL_DEPTH, WHITE) if bottom == 0 else Mesh()
    return plaster + skirting + box(width, 0.03, WALL_DEPTH, WHITE).at(y=top - 0.03)


def doorway() -> Mesh:
    frame = box(0.05, 2.1, 0.18, WHITE).row(2, 0.95) + box(1, 0.07, 0.18, WHITE).at(y=2.08)
    return frame + _wall(1, 2.15, WALL_HEIGHT)


def window() -> Mesh:
    frame = box(0.08, 1.1, 0.16, WHITE).row(2, 0.92) + box(0.04, 1.1, 0.05, WHITE)
    frame += (
        box(0.9, 0.04, 0.05, WHITE).at(y=0.55)
        + box(1, 0.06, 0.22, WHITE)
        + box(1, 0.06, 0.16, WHITE).at(y=1.08)
    )
    return _wall(1, 0, 0.9) + frame.at(y=0.9) + _wall(1, 2.04, WALL_HEIGHT)


def door_leaf() -> Mesh:
    """Its hinge is at the origin."""
    face = panel(0.5, 0.5, SKY).at(y=1.3) + panel(0.56, 0.75, CORAL.shade(0.88)).at(y=0.25)
    knob = box(0.07, 0.07, 0.16, BUTTER).at(0.36, 1)
    return (box(0.9, 2.08, 0.05, CORAL) + face.at(z=-0.03).around(2) + knob).at(0.45)


def stairs() -> Mesh:
    """Twelve steps that climb toward the front, as the building package's do."""
    rise, tread = STOREY_HEIGHT / 12, 4 / 12

    def step(n: int) -> Mesh:
        board = box(0.98, 0.04, tread, BEECH.shade(1 - 0.07 * (n % 2))).at(y=rise * n - 0.04)
        post = box(0.04, 0.7, 0.04, WHITE).row(2, 0.92).at(y=rise * n) if n % 4 == 1 or n == 12 else Mesh()
        return (box(0.96, rise * n - 0.04, tread, WHITE) + board + post).at(z=2 - tread * (n - 0.5))

    rail = beam((0.46, rise + 0.7, 2 - tread / 2), (0.46, STOREY_HEIGHT + 0.7, tread / 2 - 2), 0.06, WALNUT)
    return join(step(n) for n in range(1, 13)) + rail.pair()


def _roof_tile(height: Callable[[float, float], float]) -> Mesh:
    """Two courses of tiles. `height` and its arguments, which grow toward -X and -Z, run from 0 to 1."""

    def triangle(*corners: tuple[float, float]) -> Face:
        points = tuple((0.5 - u, ROOF_RISE * height(u, v) + 0.01, 0.5 - v) for u, v in corners)
        is_upper = sum(height(u, v) for u, v in corners) > 1.5
        return Face(points, paint("#6f88b8").shade(1 if is_upper else 0.9))

    return Mesh(
        tuple(
            face
            for u in (0, 0.5)
            for v in (0, 0.5)
            for face in (
                triangle((u, v), (u, v + 0.5), (u + 0.5, v + 0.5)),
                triangle((u, v), (u + 0.5, v + 0.5), (u + 0.5, v)),
            )
        )
    )


def _roof() -> dict[str, Mesh]:
    return {
        "roof_flat": _roof_tile(lambda u, v: 0),
        "roof_slope": _roof_tile(lambda u, v: v),
        "roof_hip": _roof_tile(min),
        "roof_valley": _roof_tile(max),
        "roof_saddle": _roof_tile(lambda u, v: max(min(u, v), min(1 - u, 1 - v))),
    }


def picket_fence() -> Mesh:
    picket = slab([(-0.07, 0), (0.07, 0), (0.07, 0.78), (0, 0.9), (-0.07, 0.78)], 0.03, WHITE)
    return picket.row(7, 2 / 7) + join(
        box(2, 0.07, 0.03, WHITE.shade(0.9)).at(0, y, 0.03) for y in (0.22, 0.58)
    )


def flower_bed() -> Mesh:
    blooms = join(
        outdoors.flower((CORAL, WHITE, BUTTER)[n % 3], LEAF)
        .scale(1.2)
        .yaw(70 * n)
        .at(0.16 * n - 0.8, 0.15, 0.22 * (-1) ** n)
        for n in range(11)
    )
    return box(2, 0.16, 1, BEECH) + tile(1.86, 0.86, WALNUT.shade(0.7)).at(y=0.165) + blooms


def street() -> Mesh:
    pavement = box(0.98, 0.05, 1, paint("#ddd8cd")).row(8, 1).mottled(0.03).at(z=2.5).around(2)
    return tile(8, 4, paint("#737987")).at(y=0.02) + tile(1.6, 0.14, WHITE).row(2, 4).at(y=0.03) + pavement


def neighbour() -> Mesh:
    panes = outdoors.window(WHITE, NAVY, SKY)
    door = (
        panel(1.3, 2.25, WHITE).at(z=-0.02)
        + panel(1, 2.1, CORAL).at(z=-0.04)
        + box(1.9, 0.12, 1, WHITE).at(0, 2.35, -0.4)
    )
    front = (door + panes.at(2.2, 1.1).pair() + panes.at(y=3.3)).at(z=-3)
    sides = panes.row(2, 2.6).at(0, 1.1, -3.5).yaw(90).pair()
    roof = outdoors.gable(7, 2.6, 6, TINT, NAVY).at(y=3) + box(0.7, 2, 0.7, CORAL).at(1.8, 3.8, 1)
    return box(7, 3, 6, TINT) + box(7.1, 0.3, 6.1, STEEL) + front + sides + roof


def _residents() -> dict[str, Figure]:
    return {
        "resident": resident(people.short_hair(WALNUT), people.FAIR, NAVY),
        "resident_bob": resident(people.bob(paint("#d9692f")), people.FAIR, CHARCOAL, dress=True),
        "resident_bun": resident(people.bun(paint("#33283a")), people.TAN, WHITE, dress=True),
        "resident_curls": resident(people.curls(paint("#3b2a24")), people.DARK, BEECH),
    }


def _furniture() -> dict[str, Mesh]:
    shade = lathe([(0.28, 1.22), (0.16, 1.6)], glow("#ffe9b3"))
    rug = tile(3, 2, TINT) + tile(2.6, 1.6, WHITE).at(y=0.004) + tile(2.4, 1.4, TINT.shade(0.9)).at(y=0.008)
    return {
        "fridge": fridge(),
        "stove": stove(),
        "counter": _cabinet(),
        "sink": sink(),
        "table": legs(1.55, 0.69, 0.78, 0.08, WHITE) + cushion(1.8, 0.07, 1, BEECH, 0.025).at(y=0.68),
        "chair": chair(),
        "bed": bed(),
        "sofa": sofa(2),
        "armchair": sofa(1),
        "lamp": lathe([(0.2, 0), (0.025, 0.08), (0.025, 1.3)], WALNUT, sides=6) + shade,
        "plant": plant(),
        "television": television(on=False),
        "television_on": television(on=True),
        "bookshelf": bookshelf(),
        "coffee_machine": coffee_machine(),
        "stereo": stereo(),
        "shower": shower(),
        "toilet": toilet(),
        "rug": rug.at(y=0.03),
        "meal": meal(),
        "dishes": dishes(),
        "pot": lathe([(0.15, 0), (0.17, 0.18), (0.14, 0.15)], CORAL, BUTTER)
        + box(0.46, 0.03, 0.06, CHARCOAL).at(y=0.11),
        "mug": mug(),
        "book": box(0.26, 0.05, 0.2, NAVY) + box(0.24, 0.034, 0.2, WHITE).at(0, 0.008, -0.004),
        "marker": lathe([(0, 0), (0.16, 0.24), (0, 0.36)], glow("#ffd257"), glow("#ffe9a0"), sides=5).mottled(
            0.12
        ),
    }


def _plot() -> dict[str, Mesh]:
    boards = join(
        tile(1, 0.25, BEECH.shade(s)).at(z=0.25 * n - 0.375) for n, s in enumerate((1, 0.93, 1.03, 0.96))
    )
    mailbox = cushion(0.28, 0.28, 0.46, CORAL, 0.07).at(y=0.95) + box(0.02, 0.2, 0.08, BUTTER).at(0.15, 1.12)
    return {
        "wall": _wall(1, 0, WALL_HEIGHT),
        "wall_low": _wall(1, 0, LOW_WALL_HEIGHT),
        "wall_top": _wall(1, LOW_WALL_HEIGHT, WALL_HEIGHT),
        "door_leaf": door_leaf(),
        "stairs": stairs(),
        "doorway": doorway(),
        "window": window(),
        "floor_wood": boards.at(y=0.02),
        "floor_tile": outdoors.chequer(2, 0.5, WHITE, SKY).at(y=0.02),
        "floor_carpet": outdoors.chequer(2, 0.5, TINT, TINT.shade(0.97)).at(y=0.02),
        "paving": outdoors.chequer(2, 0.5, paint("#e3dccd"), paint("#d3cbbb"), 0.05).at(y=0.02),
        "picket_fence": picket_fence(),
        "mailbox": box(0.08, 0.95, 0.08, WHITE) + mailbox,
        "sign": outdoors.signpost(WHITE, CORAL),
        "flower_bed": flower_bed(),
        "oak": outdoors.oak(paint("#f4b3c6"), WALNUT),
        "bush": outdoors.bush(LEAF, WHITE),
        "flowers": outdoors.flowers([CORAL, WHITE, SKY], LEAF),
        "street": street(),
        "street_lamp": outdoors.lamp_post(NAVY).scale(1.3),
        "neighbour": neighbour(),
    }


def models() -> dict[str, Mesh | Figure]:
    return {**_residents(), **_furniture(), **_plot(), **_roof()}
