"""Flat-shaded meshes as values: add them together, move them and repeat them. Angles are in degrees."""

import math
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

Point = tuple[float, float, float]
Material = Literal["paint", "tint", "glow"]


@dataclass(frozen=True)
class Paint:
    """An sRGB colour, and the material that carries it."""

    rgb: Point
    material: Material = "paint"

    def shade(self, brightness: float) -> "Paint":
        red, green, blue = (min(1.0, channel * brightness) for channel in self.rgb)
        return replace(self, rgb=(red, green, blue))


def paint(code: str, material: Material = "paint") -> Paint:
    red, green, blue = (channel / 255 for channel in bytes.fromhex(code.removeprefix("#")))
    return Paint((red, green, blue), material)


def glow(code: str) -> Paint:
    """A colour that needs no light."""
    return paint(code, "glow")


TINT = paint("#ffffff", "tint")


def sin(degrees: float) -> float:
    return math.sin(math.radians(degrees))


def cos(degrees: float) -> float:
    return math.cos(math.radians(degrees))


@dataclass(frozen=True)
class Face:
    """A convex polygon, anticlockwise from outside."""

    points: tuple[Point, ...]
    paint: Paint
    bone: str = ""

    def normal(self) -> Point:
        """By Newell's method, which also suits a face that is not quite flat."""
        edges = list(zip(self.points, self.points[1:] + self.points[:1], strict=True))
        x, y, z = (sum((a[u] - b[u]) * (a[v] + b[v]) for a, b in edges) for u, v in ((1, 2), (2, 0), (0, 1)))
        length = math.hypot(x, y, z)
        return (x / length, y / length, z / length)


@dataclass(frozen=True)
class Mesh:
    faces: tuple[Face, ...] = ()

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(self.faces + other.faces)

    def warp(self, move: Callable[[float, float, float], Point]) -> "Mesh":
        return Mesh(tuple(replace(f, points=tuple(move(*p) for p in f.points)) for f in self.faces))

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> "Mesh":
        return self.warp(lambda a, b, c: (a + x, b + y, c + z))

    def scale(self, factor: float) -> "Mesh":
        return self.stretch(factor, factor, factor)

    def stretch(self, x: float = 1, y: float = 1, z: float = 1) -> "Mesh":
        return self.warp(lambda a, b, c: (a * x, b * y, c * z))

    def pitch(self, degrees: float) -> "Mesh":
        """About X: the top tips toward the back, +Z."""
        s, c = sin(degrees), cos(degrees)
        return self.warp(lambda x, y, z: (x, y * c - z * s, y * s + z * c))

    def yaw(self, degrees: float) -> "Mesh":
        """About Y: the front turns toward -X."""
        s, c = sin(degrees), cos(degrees)
        return self.warp(lambda x, y, z: (x * c + z * s, y, z * c - x * s))

    def roll(self, degrees: float) -> "Mesh":
        """About Z: the top tips toward -X."""
        s, c = sin(degrees), cos(degrees)
        return self.warp(lambda x, y, z: (x * c - y * s, x * s + y * c, z))

    def mirror(self) -> "Mesh":
        return Mesh(tuple(replace(f, points=f.points[::-1]) for f in self.stretch(x=-1).faces))

    def pair(self) -> "Mesh":
        """This and its mirror image, left and right."""
        return self + self.mirror()

    def around(self, count: int) -> "Mesh":
        """Copies spaced evenly about Y."""
        return join(self.yaw(360 * index / count) for index in range(count))

    def row(self, count: int, step: float) -> "Mesh":
        """Copies along X, centred on this one."""
        return join(self.at(step * (index - (count - 1) / 2)) for index in range(count))

    def two_sided(self) -> "Mesh":
        return self + Mesh(tuple(replace(f, points=f.points[::-1]) for f in self.faces))

    def on(self, bone: str) -> "Mesh":
        return Mesh(tuple(replace(f, bone=bone) for f in self.faces))

    def rough(self, metres: float, seed: int = 0) -> "Mesh":
        """Nudges each corner. The nudge is drawn from the corner's position, so faces stay joined."""

        def nudge(*point: float) -> Point:
            dice = random.Random(f"{seed} {[round(axis * 997) for axis in point]}")
            x, y, z = (axis + dice.uniform(-metres, metres) for axis in point)
            return (x, y, z)

        return self.warp(nudge)

    def mottled(self, amount: float = 0.06) -> "Mesh":
        """Makes each face a little lighter or darker."""
        dice = random.Random(len(self.faces))
        shades = (1 + dice.uniform(-amount, amount) for _ in self.faces)
        return Mesh(tuple(replace(f, paint=f.paint.shade(next(shades))) for f in self.faces))

    def size(self) -> Point:
        points = [point for face in self.faces for point in face.points]
        x, y, z = (max(axis) - min(axis) for axis in zip(*points, strict=True))
        return (x, y, z)

    def triangles(self) -> int:
        return sum(len(face.points) - 2 for face in self.faces)


def join(meshes: Iterable[Mesh]) -> Mesh:
    return Mesh(tuple(face for mesh in meshes for face in mesh.faces))
