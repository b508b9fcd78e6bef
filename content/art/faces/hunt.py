"""Bunny Hunt: a Saturday cartoon, in yellow and carrot, with thick outlines."""

from faces.staging import TITLE_HEIGHT, TITLE_WIDTH
from kit.canvas import Canvas, Shape, oval, plate, spots
from kit.font import Hand
from kit.mesh import cos, sin

INK, YELLOW, CARROT, LEAF, FUR, PINK = "#23140c", "#ffd92e", "#ff7a1a", "#4cc23f", "#fffaf0", "#ff9db4"
HAND = Hand("Hunt Bounce", weight=2.5, width=1.08, slant=0.14, spacing=0.55, bounce=0.35)


def sticker(size: int, radius: float, drop: float, face: str, shine: str) -> Canvas:
    """A frame with a hard shadow."""
    far = size - drop
    canvas = Canvas(size, size).fill(plate(drop, drop, size, size, radius), INK)
    canvas.fill(plate(0, 0, far, far, radius), INK).fill(plate(3, 3, far - 3, far - 3, radius - 3), shine)
    return canvas.fill(plate(3, 6, far - 3, far - 3, radius - 3), face)


def placed(shape: Shape, x: float, y: float, scale: float, tilt: float) -> Shape:
    """Moves a shape that was drawn about (24, 24)."""
    turned = ((a - 24, b - 24) for a, b in shape)
    return [
        (x + scale * (a * cos(tilt) - b * sin(tilt)), y + scale * (a * sin(tilt) + b * cos(tilt)))
        for a, b in turned
    ]


def bunny(canvas: Canvas, x: float = 24, y: float = 24, scale: float = 1, tilt: float = 0) -> Canvas:
    head = [oval(16, 14, 5, 11.5, -12), oval(32, 14, 5, 11.5, 14), oval(24, 33, 16, 12.5)]
    canvas.inked(INK, 2 * scale**0.6, *((placed(shape, x, y, scale, tilt), FUR) for shape in head))
    face = [(oval(16, 13, 2.2, 7.5, -12), PINK), (oval(32, 13, 2.2, 7.5, 14), PINK)]
    face += [(oval(eye, 31, 2.1, 3), INK) for eye in (17.5, 30.5)]
    face += [(oval(eye, 29.8, 0.7), FUR) for eye in (18.1, 31.1)]
    face += [(plate(21, 37.5, 27, 42.5, 1.2), INK), (plate(21.7, 38.2, 23.7, 41.8), FUR)]
    face += [(plate(24.3, 38.2, 26.3, 41.8), FUR), (oval(24, 35.6, 2.6, 1.8), PINK)]
    for shape, paint in face:
        canvas.fill(placed(shape, x, y, scale, tilt), paint)
    return canvas


def carrot(canvas: Canvas, x: float = 24, y: float = 24, scale: float = 1, tilt: float = 35) -> Canvas:
    leaves = [(oval(24 + lean / 6, 8, 2.8, 7, lean), LEAF) for lean in (-32, 0, 32)]
    root = [(spots("16,17 19,13.5 29,13.5 32,17 29,33 25,47 23,47 19,33"), CARROT)]
    for parts in (leaves, root):
        canvas.inked(INK, 2 * scale**0.6, *((placed(shape, x, y, scale, tilt), it) for shape, it in parts))
    for notch in ("17,22 23,22.5", "26,28 30,27.5", "20,34 24,34.5"):
        canvas.line(placed(spots(notch), x, y, scale, tilt), 1.4 * scale**0.6, INK)
    return canvas


def heart() -> Canvas:
    lobes = [oval(15, 17, 11), oval(33, 17, 11), spots("6.4,24 24,15 41.6,24 24,43")]
    canvas = Canvas(48, 48).inked(INK, 2.5, *((shape, "#ff3b4e") for shape in lobes))
    return canvas.fill(oval(13, 14, 4.5, 2.6, -40), FUR)


def clock() -> Canvas:
    canvas = Canvas(48, 48).inked(
        INK, 2.5, (plate(19, 3, 29, 9, 2), "#2fb7e8"), (oval(24, 27, 18), "#2fb7e8")
    )
    return canvas.fill(oval(24, 27, 13.5), FUR).line(spots("24,18 24,27 31,31"), 3, INK)


def title() -> Canvas:
    canvas = Canvas(TITLE_WIDTH, TITLE_HEIGHT, 1).fill(plate(0, 0, TITLE_WIDTH, TITLE_HEIGHT), YELLOW)
    for angle in range(0, 360, 20):
        ray = [(560 + 900 * cos(edge), 330 + 900 * sin(edge)) for edge in (angle, angle + 10)]
        canvas.fill([(560, 330), *ray], "#ffb01f")
    for x, y, tilt in ((950, 130, 40), (1040, 300, 75), (90, 90, -50)):
        carrot(canvas, x, y, 3.6, tilt)
    bunny(bunny(canvas, 190, 400, 9, -10), 930, 480, 5, 14)
    hedge = [(oval(x, 640, 85, 75 + 18 * sin(x * 1.3)), LEAF) for x in range(0, 1200, 110)]
    return canvas.inked(INK, 7, *hedge)


def pictures() -> dict[str, Canvas]:
    return {
        "panel": sticker(64, 16, 5, YELLOW, "#fff3a3"),
        "card": sticker(64, 16, 5, FUR, "#ffffff"),
        "button": sticker(40, 12, 3, "#ff8f33", "#ffc187"),
        "bunny": bunny(Canvas(48, 48)),
        "carrot": carrot(Canvas(48, 48)),
        "heart": heart(),
        "clock": clock(),
        "title": title(),
    }
