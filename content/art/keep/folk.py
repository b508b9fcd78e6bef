"""The people, monsters and wildlife of the Keep, and the hats that they wear."""

from cast import animals, moves, people
from cast.people import Outfit, person
from keep import things
from keep.palette import (
    BLUE,
    BONE,
    EMBER,
    GOLD,
    IRON,
    LEAF,
    PLASTER,
    PLUM,
    RED,
    SHADOW,
    STEEL,
    THATCH,
    TIMBER,
    WOOD,
)
from kit.mesh import TINT, Mesh, Paint, join, paint
from kit.rig import Figure
from kit.shapes import ball, beam, box, cone, cushion, cylinder, dome, lathe, panel, spot

SILVER = paint("#e4e2e6")
VILLAGER = moves.EVERYONE | moves.SOCIAL
FIGHTER = moves.EVERYONE | moves.ARMED


def helmet() -> Mesh:
    plume = ball(0.08, RED, 4).stretch(0.7, 1.5, 2.8).at(0, 0.76, 0.08)
    return lathe([(0.5, 0.37), (0.43, 0.44), (0.38, 0.6), (0, 0.76)], STEEL.shade(0.85), STEEL, STEEL) + plume


def wizard_hat(color: Paint) -> Mesh:
    hat = lathe([(0.6, 0.42), (0.42, 0.5), (0.37, 0.59), (0.14, 0.88)], color, GOLD, color)
    return hat + cone(0.145, 0.34, color).pitch(28).at(y=0.84)


def straw_hat() -> Mesh:
    return lathe([(0.64, 0.41), (0.42, 0.5), (0.39, 0.58), (0.28, 0.72)], THATCH, RED, THATCH)


def feathered_cap() -> Mesh:
    feather = ball(0.06, RED, 4).stretch(0.5, 4, 1).pitch(35).at(0.27, 0.74, 0.12)
    return lathe([(0.44, 0.42), (0.43, 0.54), (0, 0.78)], LEAF.shade(0.8), LEAF).stretch(z=1.12) + feather


def crown() -> Mesh:
    points = (cone(0.08, 0.17, GOLD, 4).at(0, 0.62, -0.24) + spot(0.035, RED, 4).at(0, 0.57, -0.285)).around(
        8
    )
    return cylinder(0.3, 0.13, GOLD).at(y=0.5) + points


def cape(color: Paint) -> Mesh:
    """Drawn from the back bone."""
    return box(0.62, 0.85, 0.05, color, 0.7).pitch(-12).at(0, -0.38, 0.36)


def backpack() -> Mesh:
    return cushion(0.38, 0.38, 0.2, WOOD).at(0, 0.02, 0.25) + cylinder(0.09, 0.5, LEAF, 6).roll(90).at(
        0.25, 0.46, 0.27
    )


def _held(thing: Mesh) -> Mesh:
    return thing.at(0.29, 0.68).on("hand_r")


def adventurer() -> Figure:
    scarf = box(0.36, 0.08, 0.35, PLASTER).at(y=1.16).on("back")
    extras = people.belt(TIMBER, GOLD) + people.skirt(TINT.shade(0.88), 0.18) + scarf
    return person(
        Outfit(people.short_hair(paint("#8a5630")), sleeves=PLASTER, extras=extras), FIGHTER | moves.SOCIAL
    )


def guard() -> Figure:
    spear = (cylinder(0.025, 1.9, TIMBER, 4) + ball(0.07, STEEL, 4, 2).stretch(y=2.6).at(y=2)).at(
        0, -0.6, -0.08
    )
    tabard = (panel(0.28, 0.42, RED).at(y=0.78) + spot(0.08, GOLD, 4).at(0, 1.02, -0.004)).at(z=-0.166)
    extras = tabard.on("back") + people.belt(TIMBER, GOLD) + people.skirt(RED, 0.22) + _held(spear)
    hair = (
        helmet() + box(0.24, 0.05, 0.04, TIMBER).at(0, 0.125, -0.255) + people.short_hair(TIMBER).scale(0.97)
    )
    return person(Outfit(hair, people.TAN, STEEL, IRON, IRON, extras=extras), FIGHTER)


def sage() -> Figure:
    staff = (cylinder(0.03, 1.6, TIMBER, 4) + ball(0.1, paint("#8fe3f5"), 4, 2).at(y=1.7)).at(0, -0.62, -0.08)
    hair = people.bob(SILVER) + people.beard(SILVER, 0.45) + wizard_hat(BLUE)
    extras = people.skirt(BLUE, 0.62) + people.belt(GOLD, RED) + _held(staff)
    return person(Outfit(hair, shirt=BLUE, sleeves=BLUE, extras=extras), VILLAGER)


def merchant() -> Figure:
    hair = people.curls(paint("#3a2a26")) + people.beard(paint("#3a2a26"), 0.2)
    return person(Outfit(hair, people.BROWN, extras=people.apron(PLASTER)), VILLAGER)


def farmer() -> Figure:
    hair = people.bob(paint("#d2702f")) + straw_hat()
    return person(Outfit(hair, extras=people.skirt(TINT.shade(0.85), 0.45) + people.apron(PLASTER)), VILLAGER)


def villager() -> Figure:
    extras = people.skirt(TINT.shade(0.85), 0.5) + people.belt(TIMBER, STEEL)
    return person(Outfit(people.bun(paint("#352b38")), people.DARK, sleeves=PLASTER, extras=extras), VILLAGER)


def skeleton(regalia: Mesh) -> Figure:
    socket = spot(0.075, SHADOW) + spot(0.028, EMBER, 4).at(z=-0.004)
    skull = cushion(0.5, 0.4, 0.46, BONE, 0.09).at(y=0.12) + box(0.3, 0.14, 0.3, BONE).at(0, 0.01, -0.07)
    skull += socket.at(0.095, 0.3, -0.235).pair() + panel(0.018, 0.08, SHADOW).row(4, 0.06).at(
        0, 0.03, -0.225
    )
    ribs = join(box(0.42 - 0.06 * n, 0.06, 0.24, BONE).at(y=1.1 - 0.115 * n) for n in range(3))
    body = people.limbs(
        arm=box(0.06, 0.26, 0.06, BONE, 1.6).at(y=0.92),
        forearm=box(0.1, 0.29, 0.1, BONE, 0.5).at(y=0.63),
        leg=box(0.07, 0.3, 0.07, BONE, 1.4).at(y=0.34),
        shin=beam((0, 0, 0), (0, 0.35, 0), 0.06, BONE, 1.5) + box(0.12, 0.06, 0.24, BONE).at(z=-0.06),
    )
    body += (ribs + box(0.07, 0.55, 0.07, BONE.shade(0.8)).at(y=0.7)).on("back")
    body += box(0.36, 0.17, 0.22, PLUM.shade(0.7), 0.85).at(y=0.56).on("hips")
    return Figure(
        body + skull.at(y=people.NECK_Y).on("head") + _held(things.sword()) + regalia, people.BONES, FIGHTER
    )


def models() -> dict[str, Mesh | Figure]:
    regalia = crown().at(y=people.NECK_Y - 0.04).on("head") + cape(PLUM).at(y=0.75).on("back")
    horns = beam((0.3, 0.55, 0), (0.5, 0.62, 0), 0.12, BONE, 0.8) + beam(
        (0.48, 0.59, 0), (0.55, 0.9, 0), 0.1, BONE, 0.1
    )
    return {
        "adventurer": adventurer(),
        "guard": guard(),
        "sage": sage(),
        "merchant": merchant(),
        "farmer": farmer(),
        "villager": villager(),
        "skeleton": skeleton(Mesh()),
        "skeleton_king": skeleton(regalia),
        "slime": animals.slime(),
        "sheep": animals.sheep(),
        "deer": animals.deer(),
        "wolf": animals.wolf(),
        "rabbit": animals.rabbit(),
        "helmet": helmet(),
        "horned_helmet": dome(0.46, 0.36, IRON.shade(1.5)).at(y=0.4) + horns.pair(),
        "wizard_hat": wizard_hat(PLUM),
        "straw_hat": straw_hat(),
        "feathered_cap": feathered_cap(),
        "crown": crown(),
        "long_hair": people.bob(paint("#e8bd5a")).scale(1.03),
        "curly_hair": people.curls(paint("#3a2a26")).scale(1.05),
        "cape": cape(RED),
        "backpack": backpack(),
    }
