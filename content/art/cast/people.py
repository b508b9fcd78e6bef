"""One body, 1.8 m tall, that every person is dressed from. Hair and hats are drawn from the neck."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kit.mesh import TINT, Mesh, Paint, join, paint
from kit.rig import Bone, Clip, Figure
from kit.shapes import ball, box, cushion, decal, lathe, panel, spot

FAIR, TAN, BROWN, DARK = paint("#f6cba5"), paint("#e0a878"), paint("#b57a50"), paint("#855636")
INK, WHITE, BLUSH = paint("#2b2433"), paint("#fbf6ec"), paint("#ea8f80")

NECK_Y = 1.22
FACE_Z = -0.245


def _side(name: str, sign: int) -> tuple[Bone, ...]:
    return (
        Bone(f"arm_{name}", "back", (sign * 0.29, 1.14, 0)),
        Bone(f"forearm_{name}", f"arm_{name}", (sign * 0.29, 0.92, 0)),
        Bone(f"hand_{name}", f"forearm_{name}", (sign * 0.29, 0.68, 0)),
        Bone(f"leg_{name}", "hips", (sign * 0.115, 0.63, 0)),
        Bone(f"shin_{name}", f"leg_{name}", (sign * 0.115, 0.34, 0)),
    )


BONES = (
    Bone("hips", None, (0, 0.65, 0)),
    Bone("back", "hips", (0, 0.75, 0)),
    Bone("head", "back", (0, NECK_Y, 0)),
    *_side("l", -1),
    *_side("r", 1),
)


def head(skin: Paint) -> Mesh:
    eye = panel(0.055, 0.095, INK) + panel(0.02, 0.028, WHITE).at(0.008, 0.055, -0.003)
    cheek = spot(0.038, BLUSH).at(0.155, 0.155)
    smile = decal([(-0.05, 0.135), (-0.025, 0.105), (0.025, 0.105), (0.05, 0.135)], paint("#8c3f3a"))
    nose = box(0.06, 0.04, 0.055, skin.shade(0.93), 0.6).pitch(-90).at(0, 0.19, 0.005)
    face = (eye.at(0.105, 0.205) + cheek).pair() + smile + nose
    return cushion(0.54, 0.5, 0.48, skin, 0.08) + face.at(z=FACE_Z)


def short_hair(color: Paint) -> Mesh:
    fringe = box(0.3, 0.09, 0.06, color).roll(-9).at(-0.08, 0.345, -0.24)
    nape = box(0.57, 0.27, 0.25, color).at(0, 0.14, 0.14)
    return cushion(0.6, 0.2, 0.55, color, 0.07).at(y=0.36) + fringe + nape


def bob(color: Paint) -> Mesh:
    return short_hair(color) + cushion(0.66, 0.44, 0.4, color, 0.07).at(0, 0.02, 0.11)


def bun(color: Paint) -> Mesh:
    return short_hair(color) + ball(0.15, color.shade(0.92)).at(0, 0.58, 0.2)


def curls(color: Paint) -> Mesh:
    ring = ball(0.17, color, 5, 3).at(0.22, 0.47).around(6)
    return (ring + ball(0.25, color).at(0, 0.44, 0.02) + ball(0.26, color).at(0, 0.28, 0.14)).mottled(0.1)


def beard(color: Paint, length: float) -> Mesh:
    return box(0.4, length, 0.12, color, 0.3).roll(180).at(0, 0.15, -0.235)


def skirt(color: Paint, length: float) -> Mesh:
    return lathe([(0.27 + 0.2 * length, 0.74 - length), (0.235, 0.76)], color).stretch(z=0.8).on("hips")


@dataclass(frozen=True)
class Outfit:
    hair: Mesh
    skin: Paint = FAIR
    shirt: Paint = TINT
    sleeves: Paint | None = None  # Below the elbow; bare without.
    trousers: Paint = field(default=paint("#5b4a48"))
    boots: Paint = field(default=paint("#6b4226"))
    extras: Mesh = field(default=Mesh())  # In the model's space, each face already on its bone.


def limbs(arm: Mesh, forearm: Mesh, leg: Mesh, shin: Mesh) -> Mesh:
    """Both sides, from pieces drawn at their height on the middle line."""
    pieces = (("arm", arm, 0.29), ("forearm", forearm, 0.29), ("leg", leg, 0.115), ("shin", shin, 0.115))
    return join(
        mesh.at(sign * x).on(f"{bone}_{side}")
        for bone, mesh, x in pieces
        for side, sign in (("l", -1), ("r", 1))
    )


def person(outfit: Outfit, clips: Mapping[str, Clip]) -> Figure:
    hand = box(0.125, 0.12, 0.135, outfit.skin).at(y=0.62)
    body = limbs(
        arm=box(0.14, 0.29, 0.16, outfit.shirt.shade(0.92), 1.1).at(y=0.9),
        forearm=box(0.115, 0.21, 0.125, outfit.sleeves or outfit.skin).at(y=0.73) + hand,
        leg=box(0.17, 0.36, 0.19, outfit.trousers, 1.15).at(y=0.31),
        shin=box(0.15, 0.25, 0.17, outfit.trousers.shade(0.9)).at(y=0.11)
        + box(0.19, 0.13, 0.3, outfit.boots, 0.85).at(z=-0.035),
    )
    body += box(0.42, 0.14, 0.26, outfit.trousers).at(y=0.6).on("hips")
    body += cushion(0.47, 0.56, 0.32, outfit.shirt, 0.06).at(y=0.68).on("back")
    body += (head(outfit.skin) + outfit.hair).at(y=NECK_Y).on("head")
    return Figure(body + outfit.extras, BONES, clips)


def belt(leather: Paint, buckle: Paint) -> Mesh:
    return (box(0.49, 0.08, 0.34, leather) + panel(0.1, 0.08, buckle).at(z=-0.175)).at(y=0.73).on("back")


def apron(color: Paint) -> Mesh:
    bib = panel(0.26, 0.36, color).at(0, 0.76, -0.168).on("back")
    return bib + box(0.4, 0.34, 0.03, color, 0.9).pitch(12).at(0, 0.44, -0.26).on("hips")
