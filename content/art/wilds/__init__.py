"""The Wilds: a northern coast in late summer."""

from kit.mesh import Mesh
from kit.rig import Figure
from wilds import camp, folk, nature


def models() -> dict[str, Mesh | Figure]:
    return {**folk.models(), **nature.models(), **camp.models()}
