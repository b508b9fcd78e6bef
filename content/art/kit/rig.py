"""Skeletons and the clips that move them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kit.mesh import Mesh, Point, cos, sin

# Each bone's (pitch, yaw, roll) in degrees. A bone left out is at rest.
Pose = dict[str, Point]
# The key in a pose that shifts the whole skeleton, in metres.
SHIFT = "shift"


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    at: Point  # In the model's space. At rest no bone is turned, so a part fixed to one needs no turning.


@dataclass(frozen=True)
class Clip:
    seconds: float
    pose: Callable[[float], Pose]  # Of the phase, from 0 to 1.
    steps: int = 12


@dataclass(frozen=True)
class Figure:
    """A model. With bones, each face follows exactly one; the first bone is the root."""

    mesh: Mesh
    bones: tuple[Bone, ...] = ()
    clips: Mapping[str, Clip] = field(default_factory=dict)


def wave(phase: float, cycles: float = 1, lag: float = 0) -> float:
    return sin(360 * (phase * cycles - lag))


def ramp(phase: float, start: float, end: float) -> float:
    """Eases from 0 to 1 between two phases."""
    return (1 - cos(180 * min(1, max(0, (phase - start) / (end - start))))) / 2


def swell(phase: float, edge: float = 0.2) -> float:
    """Eases from 0 to 1, holds, and eases back."""
    return ramp(phase, 0, edge) - ramp(phase, 1 - edge, 1)


def toward(pose: Pose, amount: float) -> Pose:
    """Part of the way from rest to a pose."""
    return {bone: (x * amount, y * amount, z * amount) for bone, (x, y, z) in pose.items()}
