"""Flat pictures: polygons painted over each other, and written as small, indexed PNG files."""

import math
import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kit.mesh import cos, sin

Spot = tuple[float, float]
Shape = Sequence[Spot]
Color = tuple[int, int, int, int]
CLEAR: Color = (0, 0, 0, 0)


def color(code: str) -> Color:
    red, green, blue, alpha = bytes.fromhex(code.removeprefix("#").ljust(8, "f"))
    return (red, green, blue, alpha)


def blend(start: Color, end: Color, share: float) -> Color:
    red, green, blue, alpha = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return (red, green, blue, alpha)


def spots(text: str) -> list[Spot]:
    """Reads points that are written as "1,2 3,4"."""
    return [(float(x), float(y)) for x, y in (spot.split(",") for spot in text.split())]


def oval(x: float, y: float, across: float, down: float | None = None, tilt: float = 0) -> Shape:
    rim = ((across * cos(angle), (down or across) * sin(angle)) for angle in range(0, 360, 10))
    return [(x + a * cos(tilt) - b * sin(tilt), y + a * sin(tilt) + b * cos(tilt)) for a, b in rim]


def plate(left: float, top: float, right: float, bottom: float, radius: float = 0, steps: int = 6) -> Shape:
    """A rectangle with round corners, or in one step with cut ones."""
    centres = [(right - radius, bottom - radius), (left + radius, bottom - radius)]
    centres += [(left + radius, top + radius), (right - radius, top + radius)]
    return [
        (x + radius * cos(90 * (corner + step / steps)), y + radius * sin(90 * (corner + step / steps)))
        for corner, (x, y) in enumerate(centres)
        for step in range(steps + 1)
    ]


def bar(start: Spot, end: Spot, width: float) -> Shape:
    (ax, ay), (bx, by) = start, end
    scale = width / 2 / (math.hypot(bx - ax, by - ay) or 1)
    x, y = (ay - by) * scale, (bx - ax) * scale
    return [(ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y)]


def spans(shape: Shape, width: int, height: int) -> Iterator[tuple[int, int, int]]:
    """The row, first column and end column of each run of pixels whose centres are inside a shape."""
    crossings: dict[int, list[int]] = {}
    for (ax, ay), (bx, by) in pairwise([*shape, shape[0]]):
        for row in range(max(0, math.ceil(min(ay, by) - 0.5)), min(height, math.ceil(max(ay, by) - 0.5))):
            x = ax + (bx - ax) * (row + 0.5 - ay) / (by - ay)
            crossings.setdefault(row, []).append(min(width, max(0, math.ceil(x - 0.5))))
    for row, columns in crossings.items():
        columns.sort()
        yield from ((row, first, end) for first, end in zip(columns[::2], columns[1::2], strict=True))


class Canvas:
    """Each pixel is painted as `samples` by `samples` smaller ones, which smooths edges."""

    def __init__(self, width: int, height: int, samples: int = 4) -> None:
        self.width, self.height, self.samples = width, height, samples
        self.rows = [[CLEAR] * (width * samples) for _ in range(height * samples)]

    def fill(self, shape: Shape, paint: str | Color) -> "Canvas":
        """Replaces what is there, even with a colour that is partly clear."""
        ink = color(paint) if isinstance(paint, str) else paint
        scaled = [(x * self.samples, y * self.samples) for x, y in shape]
        for row, first, end in spans(scaled, len(self.rows[0]), len(self.rows)):
            self.rows[row][first:end] = [ink] * (end - first)
        return self

    def line(self, path: Shape, width: float, paint: str) -> "Canvas":
        for start, end in pairwise(path):
            self.fill(bar(start, end, width), paint)
        for x, y in path:
            self.fill(oval(x, y, width / 2), paint)
        return self

    def inked(self, ink: str, width: float, *parts: tuple[Shape, str]) -> "Canvas":
        """Paints shapes with one outline round them all."""
        for shape, _ in parts:
            self.line([*shape, shape[0]], 2 * width, ink)
        for shape, paint in parts:
            self.fill(shape, paint)
        return self

    def gradient(self, top: float, bottom: float, start: str, end: str, bands: int) -> "Canvas":
        for band in range(bands):
            shape = plate(0, top + (bottom - top) * band / bands, self.width, bottom)
            self.fill(shape, blend(color(start), color(end), band / (bands - 1)))
        return self

    def _pixels(self) -> list[Color]:
        size = self.samples
        if size == 1:
            return [pixel for row in self.rows for pixel in row]
        return [
            _mean([sample for row in self.rows[y : y + size] for sample in row[x : x + size]])
            for y in range(0, len(self.rows), size)
            for x in range(0, len(self.rows[0]), size)
        ]

    def png(self) -> bytes:
        """Keeps the 256 commonest colours, and gives any other the nearest of those."""
        pixels = self._pixels()
        colors = [ink for ink, _ in Counter(pixels).most_common()]
        palette = sorted(colors[:256], key=lambda ink: ink[3])
        index = {ink: min(range(len(palette)), key=lambda at: math.dist(palette[at], ink)) for ink in colors}
        data = bytes(index[pixel] for pixel in pixels)
        rows = b"".join(b"\0" + data[start : start + self.width] for start in range(0, len(data), self.width))
        chunks = {
            b"IHDR": struct.pack(">IIBBBBB", self.width, self.height, 8, 3, 0, 0, 0),
            b"PLTE": bytes(channel for ink in palette for channel in ink[:3]),
            b"tRNS": bytes(ink[3] for ink in palette if ink[3] < 255) or b"\xff",
            b"IDAT": zlib.compress(rows, 9),
            b"IEND": b"",
        }
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
            for name, body in chunks.items()
        )


def _mean(samples: Sequence[Color]) -> Color:
    """Weighted by opacity, so that a clear sample does not darken an edge."""
    weight = sum(sample[3] for sample in samples)
    red, green, blue = (sum(it[channel] * it[3] for it in samples) // (weight or 1) for channel in range(3))
    return (red, green, blue, weight // len(samples))


def png_content(data: bytes) -> bytes:
    """One of our PNG files uncompressed, for comparing, since builds of zlib compress differently."""
    start = data.index(b"IDAT")
    return data[: start - 4] + zlib.decompressobj().decompress(data[start + 4 :])
