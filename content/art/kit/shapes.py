"""The shapes that models are built from. Each stands on y = 0, centred, unless it says otherwise."""

import math
import random
from collections.abc import Sequence
from itertools import pairwise

from kit.mesh import Face, Mesh, Paint, Point, cos, join, sin

Outline = Sequence[tuple[float, float]]


def loft(rings: Sequence[Sequence[Point]], *paints: Paint) -> Mesh:
    """Skins rings, lowest first and anticlockwise from above. The bands take the paints in rotation."""
    polygons = [
        (list(reversed(rings[0])), paints[0]),
        (list(rings[-1]), paints[(len(rings) - 2) % len(paints)]),
    ]
    for band, (low, high) in enumerate(pairwise(rings)):
        for side in range(len(low)):
            polygons.append(
                ([low[side - 1], low[side], high[side], high[side - 1]], paints[band % len(paints)])
            )
    # A ring may shrink to a point or a line, which leaves repeated corners.
    faces = (Face(tuple(dict.fromkeys(points)), color) for points, color in polygons)
    return Mesh(tuple(face for face in faces if len(face.points) > 2))


def _rectangle(width: float, depth: float, y: float) -> list[Point]:
    return [(x * width / 2, y, z * depth / 2) for x, z in ((1, 1), (1, -1), (-1, -1), (-1, 1))]


def _circle(radius: float, y: float, sides: int) -> list[Point]:
    """With a flat side toward the front."""
    angles = (90 + 360 * (side + 0.5) / sides for side in range(sides))
    return [(radius * cos(angle), y, -radius * sin(angle)) for angle in angles]


def box(width: float, height: float, depth: float, color: Paint, taper: float = 1) -> Mesh:
    return loft([_rectangle(width, depth, 0), _rectangle(width * taper, depth * taper, height)], color)


def cushion(width: float, height: float, depth: float, color: Paint, bevel: float = 0.05) -> Mesh:
    """A box with its edges taken off."""
    bevel = min(bevel, width / 3, height / 3, depth / 3)

    def ring(y: float, inset: float) -> list[Point]:
        x, z, cut = width / 2 - inset, depth / 2 - inset, bevel - inset * 0.6
        half = [(x, z - cut), (x, cut - z), (x - cut, -z), (cut - x, -z)]
        return [(side * a, y, side * b) for side in (1, -1) for a, b in half]

    return loft([ring(0, bevel), ring(bevel, 0), ring(height - bevel, 0), ring(height, bevel)], color)


def lathe(profile: Outline, *paints: Paint, sides: int = 8) -> Mesh:
    """Spins (radius, height) pairs about Y."""
    return loft([_circle(radius, y, sides) for radius, y in profile], *paints)


def cylinder(radius: float, height: float, color: Paint, sides: int = 8) -> Mesh:
    return lathe([(radius, 0), (radius, height)], color, sides=sides)


def cone(radius: float, height: float, color: Paint, sides: int = 8) -> Mesh:
    return lathe([(radius, 0), (0, height)], color, sides=sides)


def ball(radius: float, color: Paint, sides: int = 6, bands: int = 4) -> Mesh:
    """Centred on the origin."""
    angles = [180 * band / bands for band in range(1, bands)]
    waist = [(radius * sin(angle), -radius * cos(angle)) for angle in angles]
    return lathe([(0, -radius), *waist, (0, radius)], color, sides=sides)


def dome(radius: float, height: float, color: Paint, sides: int = 8) -> Mesh:
    profile = [(radius, 0), (radius * 0.87, height * 0.5), (radius * 0.5, height * 0.87), (0, height)]
    return lathe(profile, color, sides=sides)


def slab(outline: Outline, depth: float, color: Paint) -> Mesh:
    """A convex (x, y) outline, anticlockwise, made thick along Z."""
    return loft([[(x, y, z) for x, y in outline] for z in (-depth / 2, depth / 2)], color)


def beam(start: Point, end: Point, thickness: float, color: Paint, taper: float = 1) -> Mesh:
    x, y, z = (b - a for a, b in zip(start, end, strict=True))
    upright = box(thickness, math.hypot(x, y, z), thickness, color, taper)
    tilt, bearing = math.atan2(math.hypot(x, z), y), math.atan2(x, z)
    return upright.pitch(math.degrees(tilt)).yaw(math.degrees(bearing)).at(*start)


def decal(outline: Outline, color: Paint) -> Mesh:
    """One face toward the front, from a convex, anticlockwise (x, y) outline: detail at the least cost."""
    return Mesh((Face(tuple((x, y, 0) for x, y in reversed(outline)), color),))


def panel(width: float, height: float, color: Paint) -> Mesh:
    return decal([(-width / 2, 0), (width / 2, 0), (width / 2, height), (-width / 2, height)], color)


def arched(width: float, height: float) -> Outline:
    """The outline of a round-topped door."""
    radius = width / 2
    top = [(radius * cos(angle), height - radius + radius * sin(angle)) for angle in range(0, 181, 36)]
    return [(-radius, 0), (radius, 0), *top]


def disc(radius: float, color: Paint, sides: int = 8) -> Mesh:
    """One face, upward."""
    return Mesh((Face(tuple(_circle(radius, 0, sides)), color),))


def spot(radius: float, color: Paint, sides: int = 6) -> Mesh:
    """One face toward the front, centred on the origin."""
    return disc(radius, color, sides).pitch(-90)


def tile(width: float, depth: float, color: Paint) -> Mesh:
    """One face, upward."""
    return Mesh((Face(tuple(_rectangle(width, depth, 0)), color),))


def legs(width: float, height: float, depth: float, thickness: float, color: Paint) -> Mesh:
    """Four posts, their centres at the corners of a rectangle."""
    return join(
        box(thickness, height, thickness, color).at(*corner) for corner in _rectangle(width, depth, 0)
    )


def scatter(meshes: Sequence[Mesh], radius: float, seed: int = 0) -> Mesh:
    """Spreads meshes over a circle as a sunflower does its seeds, each turned at random."""
    dice = random.Random(seed)
    return join(
        mesh.yaw(dice.uniform(0, 360)).at(radius * math.sqrt((index + 0.3) / len(meshes))).yaw(137.5 * index)
        for index, mesh in enumerate(meshes)
    )
