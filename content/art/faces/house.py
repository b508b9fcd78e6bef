"""Blossom Lane: a furniture catalogue, in white, blush and mint."""

import house
from faces.staging import TITLE_HEIGHT, TITLE_WIDTH, props
from kit.camera import Camera
from kit.canvas import Canvas, oval, plate, spots
from kit.font import Hand
from kit.mesh import Mesh, cos, join, paint, sin
from kit.shapes import box

BLUSH, MINT, PLUM, BUTTER = "#ffd9e4", "#bfeedd", "#54395c", "#ffd66b"
HAND = Hand("Blossom Round", weight=1.7, width=1.12, spacing=1.3)


def panel() -> Canvas:
    canvas = Canvas(72, 72)
    for spread in range(4):
        canvas.fill(
            plate(spread, 2 + spread, 72 - spread, 72 - spread, 24 - spread), f"{PLUM}{8 + 8 * spread:02x}"
        )
    return canvas.fill(plate(3, 2, 69, 67, 21), BLUSH).fill(plate(5, 4, 67, 65, 19), "#fffdfb")


def button() -> Canvas:
    return Canvas(40, 40).fill(plate(0, 0, 40, 40, 18), "#8fd6bd").fill(plate(0, 0, 40, 37, 18), MINT)


def flower(canvas: Canvas, x: float, y: float, size: float, petals: str, heart: str) -> Canvas:
    for angle in range(-90, 270, 72):
        canvas.fill(oval(x + size * 0.55 * cos(angle), y + size * 0.55 * sin(angle), size * 0.42), petals)
    return canvas.fill(oval(x, y, size * 0.26), heart)


def coin() -> Canvas:
    canvas = Canvas(48, 48).fill(oval(24, 24, 22), "#f0b23e").fill(oval(24, 24, 18.5), BUTTER)
    return flower(canvas, 24, 24, 13, "#fff6d9", "#f0b23e")


def title() -> Canvas:
    canvas = Canvas(TITLE_WIDTH, TITLE_HEIGHT, 1).fill(plate(0, 0, TITLE_WIDTH, TITLE_HEIGHT), "#ffeaf0")
    for row in range(6):
        for column in range(10):
            flower(canvas, 125 * column + 62 * (row % 2), 20 + 120 * row, 17, BLUSH, "#fff8ea")
    canvas.fill(spots("0,520 1120,430 1120,630 0,630"), "#dcf5ea")
    stand = props(house.models())

    def room(floor: str, walls: str) -> list[Mesh]:
        back, side = (
            box(5.2, 2.6, 0.2, paint(walls)).at(-0.1, 0, -2.6),
            box(0.2, 2.6, 5, paint(walls)).at(-2.6),
        )
        return [box(5.2, 0.3, 5.2, paint(floor)).at(-0.1, -0.3, -0.1), back, side]

    lounge = [*room("#f0cfa0", "#bfe3f5"), stand("sofa", 0.2, -1.9, 0, "#ff9dbd"), stand("lamp", -1.9, -1.9)]
    lounge += [stand("bookshelf", -2.2, 0.4, 90), stand("plant", 2, -1.9), stand("rug", 0.3, 0.4, 0, BUTTER)]
    lounge += [stand("resident_bun", 0.6, 0.6, 30, "#9b6bd6")]
    kitchen = [*room("#a9dfcb", "#ffe3a6"), stand("fridge", -1.9, -2), stand("stove", -0.9, -2)]
    kitchen += [stand("sink", 0.1, -2), stand("counter", 1.1, -2), stand("table", -0.8, 1, 90)]
    kitchen += [stand("resident_curls", 1.3, -0.2, 60, "#2fa7a0"), stand("chair", -1.8, 1, 90)]
    rooms = join(lounge).yaw(-45).at(-7.3, -2.2) + join(kitchen).yaw(-45).at(7.3, -0.2)
    return Camera((0, 50, 86.6), 30, zoom=4.3, shadow="#8a5a9c", contrast=0.3).draw(canvas, rooms)


def pictures() -> dict[str, Canvas]:
    return {it.__name__: it() for it in (panel, button, coin, title)}
