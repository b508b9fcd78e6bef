"""The village and the country round it."""

import outdoors
from keep import things
from keep.palette import (
    BLUE,
    GOLD,
    GRASS,
    IRON,
    LEAF,
    MAGIC,
    MOSS_STONE,
    PINE,
    PLASTER,
    PLUM,
    RED,
    SAND,
    SHADOW,
    STONE,
    THATCH,
    TIMBER,
    WATER,
    WOOD,
)
from kit.mesh import TINT, Mesh, Paint, join, paint
from kit.rig import Bone, Clip, Figure
from kit.shapes import (
    arched,
    ball,
    beam,
    box,
    cone,
    cylinder,
    decal,
    disc,
    dome,
    lathe,
    legs,
    panel,
    scatter,
    slab,
    spot,
    tile,
)


def _framed(width: float, height: float) -> Mesh:
    """The timbers of one wall."""
    posts = panel(0.24, height, TIMBER).row(2, width - 0.24)
    brace = (
        decal([(0, 0), (0.2, 0), (0.9, 0.9), (0.9, 1.1)], TIMBER).at(width / 2 - 1.05, height - 1.2).pair()
    )
    return (posts + brace + panel(width, 0.22, TIMBER).at(y=height - 0.22)).at(z=-0.015)


def _door(color: Paint) -> Mesh:
    leaf = decal(arched(1.1, 2.05), color) + spot(0.06, GOLD).at(-0.35, 1, -0.01)
    return slab(arched(1.45, 2.25), 0.24, TIMBER) + leaf.at(z=-0.13)


def _storey(width: float, height: float, depth: float) -> Mesh:
    window = outdoors.window(TIMBER, LEAF.shade(0.85)).at(y=height - 1.8)
    side = (_framed(depth, height) + window).at(z=-width / 2).yaw(90)
    front = (_framed(width, height) + window.at(width / 2 - 1.25).pair()).at(z=-depth / 2)
    return box(width, height, depth, PLASTER) + (side + front).around(2)


def _house(walls: Mesh, width: float, height: float, depth: float) -> Mesh:
    """Adds a footing, a door, a chimney and a roof in the entity's colour."""
    rise = width * 0.46
    loft = (spot(0.45, TIMBER, 8) + spot(0.32, outdoors.LAMPLIGHT, 8).at(z=-0.01)).at(
        0, rise * 0.4, -depth / 2 - 0.02
    )
    chimney = box(0.75, rise, 0.75, STONE) + box(0.95, 0.2, 0.95, MOSS_STONE).at(y=rise)
    roof = outdoors.gable(width, rise, depth, PLASTER, TINT) + loft.around(2) + chimney.at(width / 4, 0.3, 1)
    return (
        walls
        + box(width + 0.14, 0.55, depth + 0.14, MOSS_STONE)
        + _door(WOOD).at(z=-depth / 2)
        + roof.at(y=height)
    )


def inn() -> Mesh:
    board = box(0.08, 0.8, 0.9, RED).at(0, -0.85, -0.75) + cylinder(0.26, 0.12, GOLD).roll(90).at(
        0.06, -0.45, -0.75
    )
    sign = (box(0.1, 0.1, 1.3, IRON).at(z=-0.65) + board).at(1.5, 3.5, -3.5)
    return _house(_storey(8, 3, 7) + _storey(8, 2.5, 7).at(y=3), 8, 5.5, 7) + sign


def inn_room() -> Mesh:
    """Its walls face only inward, so a camera outside sees through them."""

    def wall(width: float) -> Mesh:
        wainscot = panel(width, 0.9, WOOD.shade(0.8)).at(z=-0.005)
        windows = outdoors.window(TIMBER, RED, BLUE).row(2, width * 0.7).at(y=1.4)
        return panel(width, 3.4, PLASTER) + wainscot + _framed(width, 3.4) + windows

    walls = wall(12).at(z=5).around(2) + wall(10).at(z=6).yaw(90).pair()
    floor = tile(0.72, 10, WOOD).row(16, 0.75).mottled(0.07).at(y=0.02)
    rug = disc(2, RED, 10).at(y=0.03) + disc(1.6, THATCH, 10).at(y=0.035) + disc(1.4, RED, 10).at(y=0.04)
    bar = box(4, 0.9, 0.7, TIMBER) + box(4.2, 0.1, 0.9, WOOD).at(y=0.9) + things.potion().row(3, 0.9).at(y=1)
    bar += things.barrel().row(3, 1.1).at(z=-1.4)
    hearth = (
        box(2.6, 1.9, 1, STONE)
        + box(2, 1.5, 0.8, STONE, 0.8).at(y=1.9)
        + box(2.9, 0.15, 1.2, TIMBER).at(y=1.8)
    )
    hearth += decal(arched(1.6, 1.4), SHADOW).at(z=-0.51) + things.flame(1).stretch(1.4, 1, 0.5).at(z=-0.6)
    return walls + floor + rug + bar.at(-3.5, 0, -3) + hearth.yaw(180).at(2.5, 0, -4.5)


def table() -> Mesh:
    top = lathe([(0.5, 0), (0.12, 0.15), (0.12, 0.75), (0.9, 0.78), (0.9, 0.88)], TIMBER, TIMBER, WOOD, WOOD)
    tankard = cylinder(0.09, 0.2, GOLD, 6) + dome(0.1, 0.07, PLASTER, 6).at(y=0.2)
    candle = cylinder(0.04, 0.2, PLASTER, 5) + things.flame(0.16).at(y=0.2)
    return top + (tankard.at(0.55).around(3) + candle).at(y=0.88)


def stall() -> Mesh:
    stripe = slab([(-1.1, 0), (1.1, 0), (0, 0.6)], 0.5, TINT).yaw(90)
    plain = slab([(-1.1, 0), (1.1, 0), (0, 0.6)], 0.5, PLASTER).yaw(90)
    frill = join(
        decal([(-0.25, 0), (-0.15, -0.2), (0.15, -0.2), (0.25, 0)], (TINT, PLASTER)[n % 2]).at(0.5 * n - 1.5)
        for n in range(7)
    )
    awning = stripe.row(4, 1) + plain.row(3, 1) + frill.at(z=-1.1).two_sided()
    goods = (
        things.potion().row(3, 0.35).at(-0.8) + things.coins().at(0.2) + outdoors.pumpkin().scale(0.7).at(1)
    )
    counter = box(3, 0.8, 0.6, WOOD) + box(3.2, 0.08, 0.8, TIMBER).at(y=0.8) + goods.at(y=0.88)
    return legs(3.1, 2.5, 1.8, 0.12, TIMBER) + awning.at(y=2.5) + counter.at(z=-0.65)


def well() -> Mesh:
    shaft = lathe([(1.1, 0), (1.05, 0.7), (1.15, 0.72), (1.15, 0.9), (0.8, 0.9), (0.8, 0.5)], STONE).mottled(
        0.08
    )
    winch = box(0.15, 2.4, 0.15, TIMBER).row(2, 1.9) + cylinder(0.08, 2, WOOD, 5).roll(90).at(1, 1.85)
    bucket = cylinder(0.015, 0.5, SAND, 3).at(y=1.35) + lathe([(0.13, 1.1), (0.18, 1.38)], WOOD, sides=6)
    roof = outdoors.gable(2, 1.3, 3, TIMBER, RED).scale(0.62).yaw(90).at(y=2.4)
    return shaft + disc(0.8, WATER).at(y=0.6) + winch + bucket + roof


def windmill() -> Figure:
    hub = (0, 7.4, -2.9)
    tower = lathe(
        [(3, 0), (2.85, 1.2), (2, 7), (2.4, 7), (1.7, 8.6), (0, 9.8)], MOSS_STONE, PLASTER, RED, RED, RED
    )
    tower = (
        tower.mottled(0.03) + _door(BLUE).at(z=-2.7) + outdoors.window(TIMBER, BLUE).pitch(8).at(0, 3.8, -2.3)
    )
    cloth = join(box(1.2, 0.85, 0.04, (PLASTER, SAND)[n % 2]).at(0.66, 1.2 + 0.9 * n) for n in range(4))
    sails = join((box(0.16, 5, 0.14, TIMBER) + cloth).roll(90 * n + 25) for n in range(4))
    sails += cylinder(0.3, 1.2, TIMBER, 6).pitch(90).at(z=-0.2)
    bones = (Bone("tower", None, (0, 0, 0)), Bone("sails", "tower", hub))
    turning = Clip(4, lambda t: {"sails": (0, 0, 90 * t)}, 2)
    return Figure(tower.on("tower") + sails.at(*hub).on("sails"), bones, {"idle": turning})


def tent() -> Mesh:
    canvas = lathe(
        [(2, 0), (1.8, 1.6), (2, 1.55), (1.9, 1.85), (0, 3.3)], PLASTER, TINT, TINT, PLASTER
    ).mottled(0.05)
    flap = decal([(-0.6, 0), (0.6, 0), (0, 1.5)], SHADOW).pitch(6.6).at(z=-1.87)
    flag = decal([(0, 3.5), (0.7, 3.7), (0, 3.9)], TINT).two_sided() + cylinder(0.03, 0.8, TIMBER, 3).at(
        y=3.1
    )
    return canvas + flap + flag


def notice_board() -> Mesh:
    notes = join(
        panel(0.4, 0.5, PLASTER).roll(7 * (-1) ** n).at(0.55 * n - 0.55, 1.15 + 0.12 * (n % 2))
        for n in range(3)
    )
    roof = slab([(-0.35, 0), (0.35, 0), (0, 0.3)], 2.4, RED).yaw(90).at(y=2.1)
    return (
        box(0.14, 2.1, 0.14, TIMBER).row(2, 2)
        + box(1.9, 1.1, 0.08, WOOD).at(y=0.9)
        + notes.at(z=-0.05)
        + roof
    )


def standing_stone() -> Mesh:
    rune = spot(0.16, MAGIC, 4).stretch(y=1.6).at(y=2) + panel(0.07, 0.6, MAGIC).at(y=1.05)
    return box(1.3, 3.2, 0.8, MOSS_STONE, 0.75).rough(0.05).mottled() + rune.pitch(1.8).at(z=-0.46)


def pond() -> Mesh:
    def shore(radius: float, color: Paint, y: float) -> Mesh:
        return disc(radius, color, 12).rough(0.35).stretch(y=0, z=0.75).at(y=y)

    reed = cylinder(0.02, 1, LEAF, 3) + cylinder(0.05, 0.25, TIMBER, 4).at(y=0.9)
    lilies = scatter([disc(0.35, LEAF, 6), disc(0.3, LEAF, 6) + cone(0.14, 0.15, PLASTER, 5)] * 3, 3.2).at(
        y=0.07
    )
    water = shore(7, SAND, 0.02) + shore(6.1, WATER.shade(1.12), 0.035) + shore(4.6, WATER, 0.05)
    return water + lilies + scatter([reed] * 6, 0.7).at(4.8, 0, 2).around(2)


def crops() -> Mesh:
    cabbage = ball(0.26, LEAF.shade(1.2), 5, 3).at(y=0.25)
    furrow = box(6, 0.14, 0.9, paint("#8a6240"), 0.9)
    rows = join((furrow + cabbage.row(6, 0.9)).at(z=z) for z in (-1.3, 1.3)).mottled()
    return rows + furrow + outdoors.pumpkin().row(2, 2.6).at(y=0.1)


def road() -> Mesh:
    """Eight metres of it, along Z."""
    edge = join(disc(0.8, SAND, 5).yaw(50 * n).at(1.3 * (-1) ** n, 0, n - 3.5) for n in range(8))
    pebbles = scatter(outdoors.stones(9, 0.2, SAND.shade(0.88)), 1.5).stretch(z=1.2)
    return (tile(3.4, 8, SAND) + edge).at(y=0.02) + (pebbles.at(z=2) + pebbles.yaw(180).at(z=-2)).at(y=0.03)


def hill() -> Mesh:
    profile = [(22, -1), (17, 4), (10, 9), (4, 12), (0, 12.5)]
    slopes = lathe(profile, GRASS.shade(0.92), GRASS.shade(0.98), GRASS.shade(1.03), MOSS_STONE, sides=9)
    firs = (
        cone(1.7, 5.5, PINE, 5).at(15, 4.3) + cone(1.4, 4.5, PINE.shade(1.15), 5).at(10.5, 6.2, 6)
    ).around(5)
    return slopes.rough(0.9).mottled(0.04) + firs


def models() -> dict[str, Mesh | Figure]:
    stump = lathe([(0.55, 0), (0.4, 0.2), (0.38, 0.5), (0, 0.51)], TIMBER, TIMBER, SAND, sides=6)
    return {
        "cottage": _house(_storey(6, 3, 5), 6, 3, 5),
        "inn": inn(),
        "inn_room": inn_room(),
        "inn_door": _door(WOOD),
        "table": table(),
        "stall": stall(),
        "well": well(),
        "windmill": windmill(),
        "tent": tent(),
        "notice_board": notice_board(),
        "signpost": outdoors.signpost(TIMBER, WOOD),
        "standing_stone": standing_stone(),
        "pond": pond(),
        "crops": crops(),
        "road": road(),
        "square": outdoors.cobbled_circle(9, SAND.shade(0.94), STONE),
        "hill": hill(),
        "oak": outdoors.oak(LEAF, TIMBER),
        "pine": outdoors.pine(PINE, TIMBER),
        "bush": outdoors.bush(LEAF.shade(0.9), RED),
        "rock": outdoors.rock(MOSS_STONE),
        "stump": stump + beam((0.7, 0.2, -0.6), (1.1, 0.2, 0.9), 0.38, TIMBER),
        "flowers": outdoors.flowers([PLASTER, RED, PLUM.shade(1.4)], LEAF),
        "fence": outdoors.rail_fence(4, WOOD),
        "hay_bale": outdoors.hay_bale(),
        "bench": outdoors.bench(WOOD, TIMBER),
        "lamp_post": outdoors.lamp_post(IRON),
        "bunting": outdoors.bunting([RED, THATCH, BLUE, PLASTER], TIMBER),
    }
