"""Display fonts, made by drawing a pen along the strokes in `glyphs`."""

import io
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from kit.canvas import Shape, Spot, spots
from kit.glyphs import GLYPHS, MARKS
from kit.mesh import cos, sin

# Font units to one of the strokes' units. So coarse a grid keeps most offsets within a byte.
UNIT, EM, ASCENT, DESCENT = 16, 256, 256, 64
CAPITAL_MARK_RISE = 3
# Each point of an outline, and whether the outline passes through it.
Contour = list[tuple[float, float, bool]]


@dataclass(frozen=True)
class Hand:
    """A way of writing."""

    name: str
    weight: float = 1.5  # The width of a round pen.
    nib: Shape = ()  # A convex pen in place of that, which cuts corners instead of rounding them.
    width: float = 1
    slant: float = 0
    spacing: float = 1
    small_capitals: bool = False
    bounce: float = 0  # How far letters stray from the line.

    def reach(self) -> float:
        return max(x for x, _ in self.nib) if self.nib else self.weight / 2


def _between(start: Spot, end: Spot, share: float) -> Spot:
    return (start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share)


def _path(stroke: str, angular: bool) -> list[Spot]:
    points, rounds = spots(stroke.replace("~", "")), [word[0] == "~" for word in stroke.split()]
    path: list[Spot] = []
    for index, corner in enumerate(points):
        if not rounds[index]:
            path.append(corner)
            continue
        start, end = (_between(corner, points[at], 0.5 if rounds[at] else 1) for at in (index - 1, index + 1))
        if angular:
            path += [_between(corner, to, min(1, 1.7 / math.dist(corner, to))) for to in (start, end)]
        else:
            shares = (step / 5 for step in range(6))
            path += [_between(_between(start, corner, at), _between(corner, end, at), at) for at in shares]
    return [path[0], *(b for a, b in pairwise(path) if math.dist(a, b) > 0.01)]


def _hull(points: Shape) -> Contour:
    """Clockwise, as TrueType fills."""
    halves: list[Spot] = []
    for ordered in (sorted(points), sorted(points, reverse=True)):
        half: list[Spot] = []
        for x, y in ordered:
            while len(half) > 1:
                (ax, ay), (bx, by) = half[-2:]
                if (bx - ax) * (y - ay) - (by - ay) * (x - ax) < -1e-6:
                    break
                half.pop()
            half.append((x, y))
        halves += half[:-1]
    return [(x, y, True) for x, y in halves]


def _nib_contours(path: Shape, nib: Shape) -> Iterator[Contour]:
    for ends in list(pairwise(path)) or [(path[0], (path[0][0] + 0.3, path[0][1] - 0.3))]:
        yield _hull([(x + dx, y + dy) for x, y in ends for dx, dy in nib])


def _round_contours(path: Shape, radius: float) -> Iterator[Contour]:
    """A band along each smooth run, and a disc wherever one ends."""
    headings = [math.degrees(math.atan2(b[1] - a[1], b[0] - a[0])) for a, b in pairwise(path)]
    run: list[tuple[Spot, float]] = []
    for index, (x, y) in enumerate(path):
        before, after = (
            (headings[max(index - 1, 0)], headings[min(index, len(headings) - 1)]) if headings else (0, 0)
        )
        turn = (after - before + 180) % 360 - 180
        if 0 < index < len(path) - 1 and abs(turn) < 35:
            run.append(((x, y), before + turn / 2))
            continue
        if run:
            run.append(((x, y), before))
            sides = [(spot, to, 1) for spot, to in run] + [(spot, to, -1) for spot, to in reversed(run)]
            yield [
                (a - side * radius * sin(to), b + side * radius * cos(to), True) for (a, b), to, side in sides
            ]
        run, rim = [((x, y), after)], radius / cos(22.5) * (1 if headings else 1.12)
        yield [(x + rim * cos(angle), y - rim * sin(angle), False) for angle in range(0, 360, 45)]


def _strokes(character: str, hand: Hand) -> list[list[Spot]] | None:
    """A character's paths, accent and all, or None if it has no drawing."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base not in GLYPHS or any(mark not in MARKS for mark in marks):
        return None
    height = 0.8 if hand.small_capitals and base.islower() else 1
    base = base.upper() if hand.small_capitals else base
    paths = [_path(stroke, bool(hand.nib)) for stroke in GLYPHS[base].split(";")]
    if marks and base == "i":
        paths.pop()
    middle = max(x for path in paths for x, _ in path) / 2
    for mark in marks:
        rise = CAPITAL_MARK_RISE if base.isupper() and mark != "\u0327" else 0
        paths += [[(x + middle, y + rise) for x, y in spots(stroke)] for stroke in MARKS[mark].split(";")]
    return [[(x * hand.width, y * height) for x, y in path] for path in paths]


def _glyph(paths: list[list[Spot]], hand: Hand, lift: float) -> tuple[object, int]:
    """Its outline, and its advance."""
    pen, margin = TTGlyphPen(None), hand.reach() + hand.spacing / 2
    across = [x for path in paths for x, _ in path]
    for path in paths:
        for contour in _nib_contours(path, hand.nib) if hand.nib else _round_contours(path, hand.weight / 2):
            points = [
                (round((x - min(across) + margin + (y - 4) * hand.slant) * UNIT), round((y + lift) * UNIT))
                for x, y, _ in contour
            ]
            if contour[0][2]:
                pen.moveTo(points[0])
                for point in points[1:]:
                    pen.lineTo(point)
            else:
                pen.qCurveTo(*points, None)
            pen.closePath()
    return pen.glyph(), round((max(across) - min(across) + 2 * margin) * UNIT)


def encode(hand: Hand) -> bytes:
    """A TrueType font of the characters of Latin-1 that have strokes. The body font supplies the rest."""
    blank = (TTGlyphPen(None).glyph(), round(4 * hand.width * UNIT))
    glyphs, names = {".notdef": blank, "space": blank}, {ord(" "): "space"}
    for code in range(ord("!"), 0x100):
        if paths := _strokes(chr(code), hand):
            names[code] = f"uni{code:04X}"
            stray = hand.bounce * (code * 2 % 3 - 1) * chr(code).isalpha()
            glyphs[names[code]] = _glyph(paths, hand, 0.6 + stray)
    font = FontBuilder(EM, isTTF=True)
    font.updateHead(created=0x7C25B080, modified=0x7C25B080)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(names)
    font.setupGlyf({name: outline for name, (outline, _) in glyphs.items()})
    font.setupHorizontalMetrics({name: (it[1], getattr(it[0], "xMin", 0)) for name, it in glyphs.items()})
    font.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    naming = {"familyName": hand.name, "styleName": "Regular", "fullName": hand.name}
    font.setupNameTable({**naming, "psName": hand.name.replace(" ", "")}, mac=False)
    font.setupOS2(
        sTypoAscender=ASCENT, sTypoDescender=-DESCENT, usWinAscent=ASCENT, usWinDescent=DESCENT, fsType=0
    )
    font.setupPost(keepGlyphNames=False)
    font.font.recalcTimestamp = False
    font.save(file := io.BytesIO())
    return file.getvalue()
