"""What can be carried, opened, pulled or knocked over. Weapons are drawn from the grip."""

from keep.palette import (
    BONE,
    EMBER,
    FLAME,
    GOLD,
    IRON,
    MAGIC,
    PLASTER,
    RED,
    SHADOW,
    STEEL,
    STONE,
    THATCH,
    TIMBER,
    WOOD,
)
from kit.mesh import TINT, Mesh, Paint, join, paint
from kit.shapes import ball, beam, box, cone, cylinder, dome, lathe, panel, scatter, slab, spot


def sword() -> Mesh:
    blade = lathe([(0.065, 0.12), (0.06, 0.68), (0, 0.82)], STEEL, sides=4).yaw(45).stretch(x=0.3)
    hilt = box(0.05, 0.04, 0.26, GOLD).at(y=0.09) + box(0.04, 0.22, 0.04, TIMBER).at(y=-0.12)
    return (blade + hilt).pitch(-50)


def _gun_barrel(radius: float, length: float, color: Paint) -> Mesh:
    return cylinder(radius, length, color, 6).pitch(-90)


def revolver() -> Mesh:
    grip = beam((0, -0.08, 0.04), (0, 0.1, -0.02), 0.06, TIMBER)
    return grip + (_gun_barrel(0.06, 0.13, IRON) + _gun_barrel(0.028, 0.4, STEEL).at(y=0.02)).at(y=0.11)


def machine_gun() -> Mesh:
    barrels = cylinder(0.022, 0.55, STEEL, 4).at(0.045).around(4).pitch(-90).at(z=-0.25)
    body = _gun_barrel(0.09, 0.4, IRON).at(z=0.08) + _gun_barrel(0.085, 0.05, GOLD).at(z=-0.68) + barrels
    drum = cylinder(0.12, 0.1, GOLD).roll(90).at(0.05, -0.02, -0.2)
    return body.at(y=0.12) + drum + beam((0, 0.1, 0.05), (0, 0.02, 0.32), 0.08, TIMBER, 1.5)


def key() -> Mesh:
    bow = box(0.16, 0.045, 0.04, TINT).at(y=0.07)
    teeth = join(box(0.11, 0.045, 0.04, TINT).at(0.06, y) for y in (0, 0.09))
    return join(bow.roll(60 * n) for n in range(6)).at(y=0.47) + box(0.05, 0.38, 0.045, TINT) + teeth


def coins() -> Mesh:
    return scatter([cylinder(0.09, 0.04 * height, GOLD, 6) for height in (5, 3, 2, 1, 1)], 0.22).mottled(0.1)


def potion() -> Mesh:
    glass = paint("#d7eef2")
    return lathe(
        [(0.08, 0), (0.15, 0.1), (0.13, 0.2), (0.045, 0.27), (0.05, 0.34), (0.04, 0.4)],
        RED,
        RED,
        glass,
        glass,
        WOOD,
        sides=6,
    )


def mushroom() -> Mesh:
    one = cylinder(0.06, 0.22, PLASTER, 5) + dome(0.22, 0.16, MAGIC, 6).mottled(0.15).at(y=0.2)
    return one.scale(1.3) + one.scale(0.8).roll(-15).at(0.27, 0, 0.1)


def crate() -> Mesh:
    frame = TIMBER.shade(1.25)
    side = panel(0.26, 0.8, WOOD).row(3, 0.27).mottled(0.08).at(0, -0.4, -0.503)
    side += panel(0.12, 1.1, frame).at(y=-0.55).roll(45).at(z=-0.508)
    return box(1, 1, 1, frame) + (side.around(4) + side.pitch(90) + side.pitch(-90)).at(y=0.5)


def barrel() -> Mesh:
    profile = [(0.35, 0), (0.41, 0.22), (0.43, 0.3), (0.46, 0.6), (0.43, 0.9), (0.41, 0.98), (0.35, 1.2)]
    return lathe(profile, WOOD, IRON, WOOD).mottled()


def chest(lid_degrees: float) -> Mesh:
    curve = [(-0.35, 0), (0.35, 0), (0.28, 0.2), (0, 0.29), (-0.28, 0.2)]
    lid = slab(curve, 1.1, WOOD).yaw(90) + slab(curve, 0.1, GOLD).yaw(90).scale(1.05).row(2, 0.76)
    base = box(1.1, 0.48, 0.7, WOOD.shade(0.85)) + box(0.105, 0.48, 0.73, GOLD).row(2, 0.76)
    base += box(0.16, 0.18, 0.04, GOLD).at(0, 0.3, -0.36) + dome(0.3, 0.14, GOLD, 6).stretch(x=1.6).at(y=0.48)
    return base + lid.at(z=-0.35).pitch(lid_degrees).at(0, 0.48, 0.35)


def hoard() -> Mesh:
    heaps = (
        dome(1.5, 0.9, GOLD)
        + dome(0.9, 0.5, GOLD, 6).at(1.5, 0, -0.5)
        + dome(1, 0.6, GOLD, 6).at(-1.4, 0, -0.3)
    )
    gems = join(ball(0.14, (RED, MAGIC)[n % 2], 4, 2).at(1.05, 0.66).yaw(65 * n) for n in range(6))
    return (
        heaps.rough(0.07).mottled(0.12)
        + gems
        + sword().pitch(215).scale(1.4).at(0.2, 1.7)
        + coins().at(0.4, 0, -1.8)
    )


def lever(degrees: float, knob: Paint) -> Mesh:
    handle = cylinder(0.04, 0.8, STEEL, 5) + ball(0.13, knob).at(y=0.85)
    base = box(0.7, 0.55, 0.7, STONE, 0.8) + cylinder(0.2, 0.24, IRON).roll(90).at(0.12, 0.55)
    return base + handle.pitch(degrees).at(y=0.55)


def flame(size: float) -> Mesh:
    outer = lathe([(0.1, 0), (0.3, 0.25), (0, 1)], EMBER, FLAME, sides=5)
    return (outer + cone(0.13, 0.55, EMBER, 3).roll(-18).at(0.17, 0.1).around(3)).scale(size)


def brazier() -> Mesh:
    return lathe([(0.3, 0), (0.08, 0.15), (0.08, 0.95), (0.36, 1.25)], IRON, sides=6) + flame(0.75).at(y=1.2)


def campfire() -> Mesh:
    ring = ball(0.2, STONE.shade(0.8), 4, 3).at(0.7, 0.08).around(8).rough(0.04).mottled()
    return ring + beam((0.5, 0.05, 0), (0, 0.35, 0), 0.14, TIMBER).around(4) + flame(1).at(y=0.15)


def dummy() -> Mesh:
    target = join(
        spot(0.21 - 0.07 * n, (RED, PLASTER)[n % 2], 8).at(0, 1.05, -0.3 - 0.004 * n) for n in range(3)
    )
    body = lathe([(0.24, 0.65), (0.32, 0.85), (0.32, 1.25), (0.12, 1.42)], THATCH).mottled()
    head = ball(0.24, PLASTER).at(y=1.6) + spot(0.035, SHADOW, 4).at(0.07, 1.62, -0.21).pair()
    return box(0.1, 0.7, 0.1, TIMBER) + box(1.3, 0.08, 0.08, TIMBER).at(y=1.2) + body + target + head


def bones() -> Mesh:
    skull = ball(0.17, BONE).at(y=0.14) + spot(0.04, SHADOW, 5).at(0.06, 0.15, -0.15).pair()
    return scatter([skull, *[box(0.5, 0.05, 0.06, BONE)] * 4], 0.7)


def cannon() -> Mesh:
    tube = lathe(
        [(0, -0.75), (0.3, -0.55), (0.22, 0.85), (0.28, 0.9), (0.28, 1), (0.1, 0.9)], *[IRON] * 4, SHADOW
    )
    wheel = (cylinder(0.48, 0.12, WOOD, 10) + cylinder(0.12, 0.18, IRON, 6)).roll(-90).at(0.36, 0.48)
    return tube.pitch(-90).at(y=0.9) + wheel.pair() + box(0.6, 0.45, 1.4, TIMBER, 0.8).at(0, 0.25, 0.2)


def models() -> dict[str, Mesh]:
    return {
        "sword": sword(),
        "revolver": revolver(),
        "machine_gun": machine_gun(),
        "cannon": cannon(),
        "cannonball": ball(0.2, IRON),
        "key": key(),
        "potion": potion(),
        "mushroom": mushroom(),
        "crate": crate(),
        "barrel": barrel(),
        "chest": chest(0),
        "chest_open": chest(70),
        "hoard": hoard(),
        "lever": lever(35, RED),
        "lever_pulled": lever(-35, MAGIC),
        "brazier": brazier(),
        "campfire": campfire(),
        "dummy": dummy(),
        "bones": bones(),
    }
