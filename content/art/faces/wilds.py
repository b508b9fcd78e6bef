"""The Wilds: a trail marker's thin lines on dark spruce, and a park poster."""

import random

import wilds
from faces.staging import TITLE_HEIGHT, TITLE_WIDTH, props
from kit.camera import Camera
from kit.canvas import Canvas, Shape, bar, oval, plate, spots
from kit.font import Hand
from kit.mesh import cos, join, sin

BONE, SPRUCE, BLAZE = "#eef0dc", "#0d2624", "#ff9a3d"
NIB = spots("-0.7,-0.6 0.7,-0.6 0.7,0.6 -0.7,0.6")
HAND = Hand("Wilds Trail", nib=NIB, width=0.68, spacing=1.7, small_capitals=True)


def panel() -> Canvas:
    canvas = Canvas(48, 48).fill(plate(0, 0, 48, 48), SPRUCE + "fa")
    for x, dx in ((0, 1), (48, -1)):
        for y, dy in ((0, 1), (48, -1)):
            bracket = spots("0,0 11,0 11,2 2,2 2,11 0,11")
            canvas.fill([(x + a * dx, y + b * dy) for a, b in bracket], BONE)
    return canvas


def button() -> Canvas:
    canvas = Canvas(36, 36).fill(spots("0,0 27,0 36,9 36,36 0,36"), "#24504a")
    return canvas.fill(plate(0, 0, 3, 36), BLAZE)


def stencil(*shapes: Shape, cuts: tuple[Shape, ...] = ()) -> Canvas:
    """An icon in one colour, which a screen may tint."""
    canvas = Canvas(40, 40)
    for shape in shapes:
        canvas.fill(shape, "#ffffff")
    for shape in cuts:
        canvas.fill(shape, "#00000000")
    return canvas


def icons() -> dict[str, Canvas]:
    logs = [(20, 12), (11, 28), (29, 28)]
    hide = "14,4 20,7 26,4 30,9 37,8 32,17 31,25 37,34 27,32 20,38 13,32 3,34 9,25 8,17 3,8 10,9"
    haft = bar((8, 37), (27, 7), 4)
    return {
        "wood": stencil(*(oval(x, y, 8.5) for x, y in logs), cuts=tuple(oval(x, y, 3) for x, y in logs)),
        "stone": stencil(
            spots("3,33 7,16 18,7 31,11 38,33"), cuts=(bar((18, 6), (22, 20), 2), bar((22, 20), (13, 34), 2))
        ),
        "hides": stencil(spots(hide)),
        "arrows": stencil(
            bar((6, 34), (30, 10), 3), spots("37,3 33,18 22,7"), spots("2,30 8,24 16,24 16,32 10,38 10,30")
        ),
        "berries": stencil(oval(12, 28, 7.5), oval(28, 28, 7.5), oval(20, 15, 7), oval(29, 6, 7, 3, -25)),
        "meat": stencil(
            oval(25, 15, 14, 10, -45), bar((18, 22), (7, 33), 4), oval(5, 31, 3.5), oval(9, 35, 3.5)
        ),
        "stew": stencil(
            spots("3,19 37,19 34,30 27,36 13,36 6,30"), *(bar((x, 15), (x + 3, 4), 2.5) for x in (11, 19, 27))
        ),
        "axe": stencil(haft, spots("19,5 30,10 38,12 35,21 28,26 24,17 15,11")),
        "pick": stencil(haft, spots("7,4 22,3 32,10 39,24 27,14 20,9")),
        "camp": stencil(spots("20,4 38,35 2,35"), cuts=(spots("20,19 27,36 13,36"),)),
        "lighthouse": stencil(
            spots("20,1 28,9 25,9 29,38 11,38 15,9 12,9"), cuts=(plate(0, 14, 40, 17), plate(0, 25, 40, 28))
        ),
        "flame": stencil(
            oval(20, 27, 11), spots("9,25 13,12 17,17 22,1 31,24"), cuts=(spots("20,22 25,33 15,33"),)
        ),
    }


def title() -> Canvas:
    canvas, dice = Canvas(TITLE_WIDTH, TITLE_HEIGHT, 1), random.Random(3)
    canvas.gradient(0, 400, "#3f9a96", "#ffe2a0", 7).fill(oval(860, 300, 120), "#fff6d8")
    for foot, rise, paint in ((330, 190, "#7fb3a2"), (380, 150, "#4f8f86"), (410, 90, "#2f6c68")):
        peaks = [(x, foot - rise * dice.uniform(0.3, 1) * (1 - x / 800)) for x in range(0, 801, 50)]
        canvas.fill([*peaks, (860, 420), (0, 420)], paint)
    canvas.gradient(400, TITLE_HEIGHT, "#63b0a6", "#1c5a5e", 5)
    for y in range(408, 560, 14):
        half = dice.uniform(30, 110) * (1 - (y - 400) / 260)
        canvas.fill(plate(860 - half, y, 860 + half, y + 4), "#fff6d8")
    canvas.fill([(1010 + 150 * cos(angle), 428 - 34 * sin(angle)) for angle in range(0, 181, 20)], "#1f4c4a")
    canvas.fill(spots("0,430 190,450 380,505 520,575 640,630 0,630"), SPRUCE)
    stand = props(wilds.models())
    firs = [
        stand("fir", -dice.uniform(0.3, 0.52) * z, -z, scale=dice.uniform(0.9, 1.3)) for z in range(24, 44, 3)
    ]
    folk = [
        stand("ranger", -2.4, -13.5, 140, "#ff7a2d"),
        stand("deer", -5.2, -17, 70),
        stand("boat", 9, -36, 70),
    ]
    camera = Camera((0, 3.2, 0), -3.3, shadow=SPRUCE, contrast=0.85, haze="#2f6c68", haze_m=700)
    return camera.draw(canvas, join([*firs, *folk, stand("lighthouse", 58, -140)]))


def pictures() -> dict[str, Canvas]:
    return {"panel": panel(), "button": button(), **icons(), "title": title()}
