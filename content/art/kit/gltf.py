"""Writes a figure as binary glTF 2.0: one mesh, with one primitive for each material that it uses."""

import json
import struct
from collections.abc import Sequence
from typing import Any

from kit.mesh import Face, Material, Point, cos, sin
from kit.rig import SHIFT, Bone, Clip, Figure

Json = dict[str, Any]
Rows = Sequence[Sequence[float]]

COMPONENTS = {"B": 5121, "H": 5123, "f": 5126}
SHAPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963
UNLIT = "KHR_materials_unlit"
REST = (0.0, 0.0, 0.0)


class Buffer:
    """The binary chunk, in which equal arrays are stored once."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[Json] = []
        self.accessors: list[Json] = []
        self.known: dict[tuple[bytes, int, int | None], int] = {}

    def add(self, rows: Rows, code: str, target: int | None = None, **extra: object) -> int:
        if code == "f":
            rows = [[_tidy(value) for value in row] for row in rows]
        width = len(rows[0])
        packed = b"".join(struct.pack(f"<{width}{code}", *row) for row in rows)
        key = (packed, width, target)
        if key not in self.known:
            self.known[key] = len(self.views)
            accessor = {"bufferView": len(self.views), "componentType": COMPONENTS[code], "count": len(rows)}
            self.accessors.append(accessor | {"type": SHAPES[width]} | extra)
            view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)}
            self.views.append(view | ({"target": target} if target else {}))
            self.data += _padded(packed, b"\0")
        return self.known[key]

    def add_bounded(self, rows: Rows, target: int | None = None) -> int:
        """Positions and key times must state their range."""
        columns = [[_tidy(value) for value in column] for column in zip(*rows, strict=True)]
        return self.add(rows, "f", target, min=list(map(min, columns)), max=list(map(max, columns)))


def _tidy(value: float) -> float:
    """Rounds to a fraction that 32 bits hold exactly, which hides the last digits of the platform's sine."""
    return round(value * 16384) / 16384


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 4)


def _linear(channel: float) -> int:
    return round(255 * (channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4))


def _material(name: Material) -> Json:
    material: Json = {"name": name, "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 1}}
    return material | ({"extensions": {UNLIT: {}}} if name == "glow" else {})


def _primitive(buffer: Buffer, faces: Sequence[Face], bones: Sequence[str]) -> Json:
    corners = [face for face in faces for _ in face.points]
    indices: list[list[int]] = []
    first = 0
    for face in faces:
        for corner in range(1, len(face.points) - 1):
            indices += [[first], [first + corner], [first + corner + 1]]
        first += len(face.points)
    colors = [[*map(_linear, face.paint.rgb), 255] for face in corners]
    attributes = {
        "POSITION": buffer.add_bounded([point for face in faces for point in face.points], VERTICES),
        "NORMAL": buffer.add([face.normal() for face in corners], "f", VERTICES),
        "COLOR_0": buffer.add(colors, "B", VERTICES, normalized=True),
    }
    if bones:
        joints = [[bones.index(face.bone), 0, 0, 0] for face in corners]
        attributes["JOINTS_0"] = buffer.add(joints, "B", VERTICES)
        attributes["WEIGHTS_0"] = buffer.add([[255, 0, 0, 0]] * len(corners), "B", VERTICES, normalized=True)
    return {"attributes": attributes, "indices": buffer.add(indices, "H", INDICES)}


def _quaternion(angles: Point) -> list[float]:
    """Rolls, then pitches, then yaws."""
    sx, sy, sz = (sin(angle / 2) for angle in angles)
    cx, cy, cz = (cos(angle / 2) for angle in angles)
    return [
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    ]


def _animation(buffer: Buffer, name: str, clip: Clip, bones: Sequence[Bone]) -> Json:
    """Keys every bone, even one at rest, so that any two clips blend."""
    phases = [step / clip.steps for step in range(clip.steps + 1)]
    poses = [clip.pose(phase) for phase in phases]
    times = buffer.add_bounded([[phase * clip.seconds] for phase in phases])
    shifts = [[a + b for a, b in zip(bones[0].at, pose.get(SHIFT, REST), strict=True)] for pose in poses]
    tracks = [(0, "translation", shifts)]
    for node, bone in enumerate(bones):
        tracks.append((node, "rotation", [_quaternion(pose.get(bone.name, REST)) for pose in poses]))
    return {
        "name": name,
        "samplers": [{"input": times, "output": buffer.add(keys, "f")} for _, _, keys in tracks],
        "channels": [
            {"sampler": index, "target": {"node": node, "path": path}}
            for index, (node, path, _) in enumerate(tracks)
        ],
    }


def _joint(bone: Bone, bones: Sequence[Bone]) -> Json:
    origin = next((other.at for other in bones if other.name == bone.parent), REST)
    node: Json = {
        "name": bone.name,
        "translation": [_tidy(a - b) for a, b in zip(bone.at, origin, strict=True)],
    }
    children = [index for index, other in enumerate(bones) if other.parent == bone.name]
    return node | ({"children": children} if children else {})


def _skeleton(buffer: Buffer, figure: Figure) -> Json:
    bones = figure.bones
    binds = [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(-axis for axis in bone.at), 1] for bone in bones]
    return {
        "nodes": [*(_joint(bone, bones) for bone in bones), {"name": "skin", "mesh": 0, "skin": 0}],
        "scenes": [{"nodes": [0, len(bones)]}],
        "skins": [{"joints": list(range(len(bones))), "inverseBindMatrices": buffer.add(binds, "f")}],
        "animations": [_animation(buffer, name, clip, bones) for name, clip in figure.clips.items()],
    }


def encode(figure: Figure) -> bytes:
    buffer, faces = Buffer(), figure.mesh.faces
    materials = sorted({face.paint.material for face in faces})
    bones = [bone.name for bone in figure.bones]
    primitives = [
        _primitive(buffer, [face for face in faces if face.paint.material == name], bones)
        | {"material": index}
        for index, name in enumerate(materials)
    ]
    document: Json = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "meshes": [{"primitives": primitives}],
        "materials": [_material(name) for name in materials],
    }
    document |= _skeleton(buffer, figure) if bones else {"nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}
    document |= {"extensionsUsed": [UNLIT]} if "glow" in materials else {}
    document |= {"accessors": buffer.accessors, "bufferViews": buffer.views}
    document |= {"buffers": [{"byteLength": len(buffer.data)}]}
    text = _padded(json.dumps(document, separators=(",", ":")).encode(), b" ")
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(buffer.data), b"BIN\0") + buffer.data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
