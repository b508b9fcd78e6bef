"""The Keep: an illuminated manuscript, in oxblood, gilt and parchment."""

import random

import keep
from faces.staging import TITLE_HEIGHT, TITLE_WIDTH, props
from kit.camera import Camera
from kit.canvas import Canvas, oval, plate, spots
from kit.font import Hand
from kit.mesh import join

INK, GILT, OLD_GILT, OXBLOOD = "#140a0c", "#f0c660", "#9a7030", "#2b1216"
HAND = Hand("Keep Quill", nib=spots("-1.15,-0.55 -0.8,-0.95 1.15,0.55 0.8,0.95"), width=0.82, spacing=0.7)


def panel() -> Canvas:
    canvas = Canvas(72, 72)
    for inset, paint in ((2, INK), (3, GILT), (5, INK), (6, OXBLOOD), (8, OLD_GILT), (9, OXBLOOD)):
        canvas.fill(plate(inset, inset, 72 - inset, 72 - inset), paint)
    for x in (8, 64):
        for y in (8, 64):
            lozenge = [(x - 7, y), (x, y - 7), (x + 7, y), (x, y + 7)]
            canvas.inked(INK, 1, (lozenge, GILT)).fill(oval(x, y, 2.4), "#b3282d")
    return canvas


def button() -> Canvas:
    canvas = Canvas(36, 36)
    for inset, paint in ((0, INK), (1, OLD_GILT), (2.5, "#4d1519")):
        canvas.fill(plate(inset, inset, 36 - inset, 36 - inset, 7 - inset / 2, 1), paint)
    return canvas.fill(plate(3.5, 3.5, 32.5, 30, 5, 1), "#7d2228")


def slot() -> Canvas:
    canvas = Canvas(36, 36).fill(plate(0, 0, 36, 36), OLD_GILT).fill(plate(1.5, 1.5, 34.5, 34.5, 6, 1), INK)
    return canvas.fill(plate(4, 5, 33, 33, 4, 1), "#22131a")


def scroll() -> Canvas:
    canvas = Canvas(72, 72).inked("#4a2d16", 1, (plate(6, 6, 66, 66), "#e0c795"))
    canvas.fill(plate(9, 6, 63, 66), "#f1dfb4")
    for top in (1.5, 62.5):
        canvas.inked("#4a2d16", 1, (plate(1.5, top, 70.5, top + 8, 4), "#c9a869"))
        canvas.fill(plate(4, top + 1, 68, top + 4, 1.5), "#f1dfb4")
    return canvas


def crest() -> Canvas:
    canvas = Canvas(96, 96).inked(INK, 2.5, (spots("12,6 84,6 84,48 72,74 48,92 24,74 12,48"), GILT))
    canvas.fill(spots("17,11 79,11 79,47 68,70 48,86 28,70 17,47"), "#b3282d")
    canvas.fill(spots("48,11 79,11 79,47 68,70 48,86"), "#28457f")
    tower = "31,22 38,22 38,28 44,28 44,22 52,22 52,28 58,28 58,22 65,22 65,36 60,40 62,66 34,66 36,40 31,36"
    return canvas.inked(INK, 1.5, (spots(tower), GILT)).fill(spots("43,66 43,54 48,49 53,54 53,66"), INK)


def coin() -> Canvas:
    canvas = Canvas(40, 40).inked(INK, 1.5, (oval(20, 20, 17), GILT)).fill(oval(20, 20, 13), OLD_GILT)
    return canvas.fill(spots("11,26 10,14 16,19 20,11 24,19 30,14 29,26"), GILT)


def renown() -> Canvas:
    star = spots("20,2 25,14 38,15 28,24 31,37 20,30 9,37 12,24 2,15 15,14")
    return Canvas(40, 40).inked(INK, 1.5, (star, "#dfe6f2")).fill([*star[:6], (20, 2)], "#9fb0cf")


def title() -> Canvas:
    canvas, dice = Canvas(TITLE_WIDTH, TITLE_HEIGHT, 1), random.Random(1)
    canvas.gradient(0, 300, "#120c26", "#4a1d3d", 10).gradient(300, 450, "#4a1d3d", "#d8623a", 10)
    for _ in range(70):
        canvas.fill(
            oval(dice.uniform(0, TITLE_WIDTH), dice.uniform(0, 280), dice.uniform(0.7, 1.7)), "#f6e7c1"
        )
    canvas.fill(oval(200, 125, 84), "#3d2442").fill(oval(200, 125, 70), "#f6e7c1")
    canvas.fill(plate(0, 445, TITLE_WIDTH, TITLE_HEIGHT), "#27261f")
    canvas.fill(spots("745,445 800,445 620,630 250,630"), "#574033")
    stand = props(keep.models())
    castle = [stand("great_tower", 19, -62, -15, scale=1.3), stand("gate_arch", 12, -48)]
    castle += [stand("tower", x, -48) for x in (5.5, 18.5, 32)] + [stand("wall", x, -48) for x in (0, 25)]
    pines = [stand("pine", dice.uniform(-34, -8), dice.uniform(-60, -26), scale=1.4) for _ in range(16)]
    camp = [stand("adventurer", -3.9, -10.6, 130, "#c8443c"), stand("campfire", -2.5, -11.6, scale=0.8)]
    camp += [
        stand("tent", -7, -15, 30, "#4470b0"),
        stand("skeleton", 5.2, -13, -40),
        stand("tomb", 7, -15, 20),
    ]
    camera = Camera((0, 1.7, 0), -6.2, shadow="#1a0d2b", contrast=0.8, haze="#2c1533", haze_m=85)
    return camera.draw(canvas, join([*castle, *pines, *camp]))


def pictures() -> dict[str, Canvas]:
    return {it.__name__: it() for it in (panel, button, slot, scroll, crest, coin, renown, title)}
