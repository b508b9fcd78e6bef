"""Four-legged animals, the rabbit and the slime."""

from dataclasses import dataclass

from cast.people import BLUSH, INK, WHITE
from kit.mesh import TINT, Mesh, Paint, Point, join, paint
from kit.rig import SHIFT, Bone, Clip, Figure, Pose, ramp, swell, toward, wave
from kit.shapes import ball, beam, box, cone, cushion, dome, panel, spot

# Each leg's side, end and place in a trot.
LEGS = {"fore_l": (-1, -1, 0.0), "fore_r": (1, -1, 0.5), "hind_l": (-1, 1, 0.5), "hind_r": (1, 1, 0.0)}


@dataclass(frozen=True)
class Build:
    """A body in the model's space, a head drawn from the neck, and a leg standing on the origin."""

    body: Mesh
    head: Mesh
    leg: Mesh
    neck: Point
    hip: Point  # The right hind one; the others mirror it.


def _topple(t: float, drop: float) -> Pose:
    return toward({"back": (0, 0, 88), SHIFT: (0, -drop, 0)}, ramp(t, 0, 0.7))


def _trot(t: float) -> Pose:
    pose: Pose = {leg: (26 * wave(t, 1, lag), 0, 0) for leg, (_, _, lag) in LEGS.items()}
    return pose | {"head": (4 * wave(t, 2), 0, 0)}


def _gallop(t: float) -> Pose:
    pose: Pose = {leg: (-48 * end * wave(t, 1, side * 0.04), 0, 0) for leg, (side, end, _) in LEGS.items()}
    return pose | {"back": (7 * wave(t, 1, -0.2), 0, 0), SHIFT: (0, 0.07 + 0.07 * wave(t), 0)}


def quadruped(build: Build) -> Figure:
    x, y, z = build.hip
    bones = [Bone("back", None, (0, y, 0)), Bone("head", "back", build.neck)]
    bones += [Bone(leg, "back", (side * x, y, end * z)) for leg, (side, end, _) in LEGS.items()]
    mesh = build.body.on("back") + build.head.at(*build.neck).on("head")
    mesh += join(build.leg.at(side * x, 0, end * z).on(leg) for leg, (side, end, _) in LEGS.items())
    lunge: Pose = {"back": (14, 0, 0), "head": (-25, 0, 0), SHIFT: (0, 0.12, -0.4)}
    clips = {
        "idle": Clip(4, lambda t: {"head": (4 * wave(t, 2), 20 * wave(t), 0)}),
        "walk": Clip(0.7, _trot),
        "run": Clip(0.45, _gallop),
        "eat": Clip(2.5, lambda t: toward({"head": (-65 + 6 * wave(t, 4), 0, 0)}, swell(t)), 20),
        "attack": Clip(0.5, lambda t: toward(lunge, swell(t, 0.45)), 8),
        "hit": Clip(0.3, lambda t: toward({"back": (10, 0, 12)}, swell(t, 0.4)), 6),
        "die": Clip(0.7, lambda t: _topple(t, y - x - 0.1)),
    }
    return Figure(mesh, tuple(bones), clips)


def eyes(x: float, y: float, z: float, color: Paint = INK) -> Mesh:
    return (panel(0.045, 0.06, color) + panel(0.016, 0.02, WHITE).at(0, 0.033, -0.002)).at(x, y, z).pair()


def sheep() -> Figure:
    wool, skin = paint("#f5efe2"), paint("#5a4d52")
    fleece = ball(0.46, wool, 8, 5).stretch(z=1.3).rough(0.04).at(y=0.66) + ball(0.11, wool, 5, 3).at(
        0, 0.75, 0.6
    )
    head = cushion(0.28, 0.3, 0.34, skin).at(0, -0.08, -0.2) + ball(0.17, wool, 6, 3).at(0, 0.22, -0.14)
    head += box(0.17, 0.05, 0.09, skin).roll(-20).at(0.2, 0.1, -0.12).pair()
    head += (spot(0.04, WHITE) + spot(0.022, INK).at(z=-0.003)).at(0.06, 0.09, -0.374).pair()
    leg = box(0.09, 0.42, 0.09, skin, 1.3)
    return quadruped(Build(fleece.mottled(0.04), head, leg, (0, 0.76, -0.42), (0.19, 0.4, 0.27)))


def deer() -> Figure:
    coat, cream, horn = paint("#c4854d"), paint("#f6e6c8"), paint("#e8d6ad")
    body = cushion(0.42, 0.44, 1, coat, 0.1).at(y=0.66) + cone(0.08, 0.22, cream, 4).pitch(40).at(0, 1, 0.45)
    body += join(
        spot(0.03, cream).yaw(-90).at(0.214, 0.93 - z * z * 0.6, z) for z in (-0.2, 0, 0.15, 0.3)
    ).pair()
    antler = beam((0.07, 0.55, -0.14), (0.26, 0.98, -0.02), 0.045, horn, 0.4)
    antler += beam((0.15, 0.73, -0.09), (0.12, 0.93, -0.24), 0.035, horn, 0.4)
    head = beam((0, -0.1, 0.05), (0, 0.4, -0.16), 0.22, coat, 0.75) + antler.pair()
    head += cushion(0.26, 0.25, 0.28, coat).at(0, 0.34, -0.2) + eyes(0.06, 0.48, -0.344)
    head += box(0.15, 0.17, 0.13, cream, 0.7).pitch(-90).at(0, 0.41, -0.32) + ball(0.04, INK, 4, 2).at(
        0, 0.44, -0.5
    )
    head += cone(0.06, 0.2, coat, 4).roll(-65).at(0.11, 0.53, -0.13).pair()
    leg = box(0.06, 0.76, 0.07, coat.shade(0.88), 2) + box(0.08, 0.07, 0.09, INK)
    return quadruped(Build(body, head, leg, (0, 0.98, -0.38), (0.13, 0.74, 0.35)))


def wolf() -> Figure:
    coat, pale = paint("#7c8496"), paint("#d5d8de")
    body = cushion(0.36, 0.36, 0.95, coat, 0.09).at(y=0.42)
    body += ball(0.31, coat.shade(0.85)).rough(0.03).at(0, 0.64, -0.28)
    body += ball(0.11, coat.shade(0.85), 5).stretch(z=2.8).pitch(25).at(0, 0.6, 0.68)
    head = cushion(0.36, 0.31, 0.3, coat).at(0, -0.1, -0.16) + eyes(0.09, 0.08, -0.314, paint("#f3c23c"))
    head += box(0.18, 0.22, 0.15, pale, 0.7).pitch(-90).at(0, -0.01, -0.29) + ball(0.045, INK, 4, 2).at(
        0, 0.03, -0.52
    )
    head += cone(0.09, 0.2, coat.shade(0.75), 4).at(0.11, 0.18, -0.1).pair()
    leg = box(0.09, 0.5, 0.1, coat, 1.5) + box(0.11, 0.08, 0.15, pale).at(z=-0.02)
    return quadruped(Build(body, head, leg, (0, 0.74, -0.44), (0.12, 0.48, 0.32)))


def _hop(t: float, height: float) -> Pose:
    air = max(0, wave(t, 0.625))
    return {
        SHIFT: (0, height * air, 0),
        "back": (18 * wave(t), 0, 0),
        "ears": (35 * air, 0, 0),
        "feet": (-55 * air, 0, 0),
    }


def rabbit() -> Figure:
    bones = (
        Bone("back", None, (0, 0.18, 0.05)),
        Bone("head", "back", (0, 0.3, -0.1)),
        Bone("ears", "head", (0, 0.48, -0.13)),
        Bone("feet", "back", (0, 0.08, 0.14)),
    )
    body = ball(0.2, TINT, 8).stretch(z=1.2).at(0, 0.2, 0.06) + ball(0.08, WHITE, 5, 3).at(0, 0.2, 0.32)
    body += box(0.06, 0.14, 0.08, WHITE).at(0.07, 0, -0.11).pair()
    head = cushion(0.28, 0.24, 0.25, TINT, 0.055).at(0, 0.27, -0.17) + eyes(0.06, 0.38, -0.298)
    head += ball(0.045, WHITE, 5, 3).at(0.033, 0.335, -0.29).pair() + ball(0.025, BLUSH, 4, 2).at(
        0, 0.365, -0.32
    )
    ear = ball(0.06, TINT, 4).stretch(1.2, 2.7, 0.5) + spot(0.025, BLUSH).stretch(y=4).at(z=-0.024)
    ears = ear.at(y=0.14).roll(-12).at(0.06, 0.47, -0.13).pair()
    feet = box(0.09, 0.06, 0.22, WHITE, 0.8).at(0.14, 0, 0.05).pair()
    clips = {
        "idle": Clip(
            2, lambda t: {"head": (3 * wave(t, 3), 18 * wave(t), 0), "ears": (0, 0, 9 * wave(t, 2))}
        ),
        "walk": Clip(0.45, lambda t: _hop(t, 0.14)),
        "run": Clip(0.35, lambda t: _hop(t, 0.28)),
        "eat": Clip(0.6, lambda t: {"back": (-12, 0, 0), "head": (-22 + 8 * wave(t, 2), 0, 0)}),
        "die": Clip(0.5, lambda t: _topple(t, 0)),
    }
    return Figure(body.on("back") + head.on("head") + ears.on("ears") + feet.on("feet"), bones, clips)


def slime() -> Figure:
    bones = (Bone("back", None, (0, 0, 0)), Bone("head", "back", (0, 0.25, 0)))
    puddle = dome(0.58, 0.2, TINT.shade(0.8)).rough(0.02)
    blob = ball(0.47, TINT, 8, 5).stretch(y=0.9).at(y=0.4) + cone(0.12, 0.2, TINT, 5).at(y=0.76)
    face = (spot(0.085, WHITE) + spot(0.045, INK).at(z=-0.004)).at(0.115, 0.45, -0.42).pair()
    face += panel(0.12, 0.035, INK).at(0, 0.3, -0.42)

    def bounce(t: float) -> Pose:
        return {SHIFT: (0, 0.3 * abs(wave(t, 0.5)), 0), "head": (12 * wave(t), 0, 0)}

    clips = {
        "idle": Clip(1.6, lambda t: {"head": (5 * wave(t, 1, 0.25), 0, 7 * wave(t))}),
        "walk": Clip(0.6, bounce),
        "run": Clip(0.4, bounce),
        "attack": Clip(0.5, lambda t: toward({SHIFT: (0, 0.3, -0.6), "head": (-25, 0, 0)}, swell(t, 0.5)), 8),
        "hit": Clip(0.3, lambda t: toward({"head": (25, 0, 0)}, swell(t, 0.4)), 6),
        "die": Clip(0.7, lambda t: toward({SHIFT: (0, -0.68, 0)}, ramp(t, 0, 1))),
    }
    return Figure(puddle.on("back") + (blob.mottled(0.04) + face).on("head"), bones, clips)
