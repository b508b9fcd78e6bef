"""Readies a game's models for its title picture."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from kit.mesh import Mesh, paint
from kit.rig import Figure

TITLE_WIDTH, TITLE_HEIGHT = 1120, 630


def props(models: Mapping[str, Mesh | Figure]) -> Callable[..., Mesh]:
    """Gives a function that stands a model at a spot, facing the camera unless it is turned."""

    def stand(name: str, x: float, z: float, yaw: float = 0, tint: str = "#ffffff", scale: float = 1) -> Mesh:
        model, dye = models[name], paint(tint)
        faces = (model.mesh if isinstance(model, Figure) else model).faces
        dyed = (
            replace(f, paint=dye.shade(f.paint.rgb[0])) if f.paint.material == "tint" else f for f in faces
        )
        return Mesh(tuple(dyed)).scale(scale).yaw(180 + yaw).at(x, 0, z)

    return stand
