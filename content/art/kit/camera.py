"""Draws meshes on a canvas, flat-shaded and in perspective."""

import math
from dataclasses import dataclass

from kit.canvas import Canvas, Color, blend, color, spans
from kit.mesh import Face, Mesh, Point

NEAREST_M = 0.5
SUN: Point = (-0.5, 0.7, 0.5)
# Few shades keep a picture within its palette, and its file small.
SHADES, HAZES = 3, 4


@dataclass(frozen=True)
class Camera:
    """It looks along -Z, tipped down by `pitch` degrees."""

    eye: Point
    pitch: float = 0
    zoom: float = 1  # The focal length, in widths of the picture.
    shadow: str = "#000000"
    contrast: float = 0.45
    haze: str = "#ffffff"
    haze_m: float = math.inf  # Where nothing is left but haze.

    def _ink(self, face: Face, depth: float) -> Color:
        red, green, blue = (min(255, round(channel * 32) * 8) for channel in face.paint.rgb)
        if face.paint.material == "glow":
            return (red, green, blue, 255)
        light = sum(a * b for a, b in zip(face.normal(), SUN, strict=True))
        shade = round((1 - max(0.0, light)) * SHADES) / SHADES
        lit = blend((red, green, blue, 255), color(self.shadow), shade * self.contrast)
        return blend(lit, color(self.haze), min(1, round(depth / self.haze_m * HAZES) / HAZES))

    def draw(self, canvas: Canvas, mesh: Mesh) -> Canvas:
        width, height = len(canvas.rows[0]), len(canvas.rows)
        focal, nearness = self.zoom * width, [[0.0] * width for _ in range(height)]
        seen = mesh.at(*(-axis for axis in self.eye)).pitch(self.pitch)
        for face, original in zip(seen.faces, mesh.faces, strict=True):
            nx, ny, nz = normal = face.normal()
            reach = sum(a * b for a, b in zip(normal, face.points[0], strict=True))
            if reach >= 0 or any(z > -NEAREST_M for _, _, z in face.points):
                continue
            ink = self._ink(original, -face.points[0][2])
            outline = [(width / 2 - focal * x / z, height / 2 + focal * y / z) for x, y, z in face.points]
            # One over the depth changes evenly along a row.
            step = nx / focal / reach
            for row, first, end in spans(outline, width, height):
                start = (ny * (height / 2 - row - 0.5) / focal - nz) / reach + step * (0.5 - width / 2)
                pixels, nearest = canvas.rows[row], nearness[row]
                for column in range(first, end):
                    if (near := start + step * column) > nearest[column]:
                        pixels[column], nearest[column] = ink, near
        return canvas
