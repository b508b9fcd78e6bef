"""The Keep: a storybook village, its castle and the dungeon below."""

from keep import castle, folk, things, village
from kit.mesh import Mesh
from kit.rig import Figure


def models() -> dict[str, Mesh | Figure]:
    return {**folk.models(), **things.models(), **village.models(), **castle.models()}
