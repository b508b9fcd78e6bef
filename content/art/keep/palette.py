"""The Keep's colours."""

from kit.mesh import glow, paint

STONE, MOSS_STONE, CRYPT = paint("#cfc6b4"), paint("#9ba39a"), paint("#77748f")
PLASTER, SAND, THATCH = paint("#f7ead0"), paint("#d9bf8c"), paint("#dcae55")
WOOD, TIMBER = paint("#b98552"), paint("#6b452c")
IRON, STEEL, GOLD = paint("#474b5a"), paint("#c2cbd6"), paint("#f6c33c")
RED, BLUE, PLUM = paint("#c8443c"), paint("#4470b0"), paint("#7b4c9e")
GRASS, LEAF, PINE = paint("#7fb356"), paint("#5da347"), paint("#347a58")
WATER, BONE, SHADOW = paint("#5db4dc"), paint("#eee6cf"), paint("#1d1826")
FLAME, EMBER, MAGIC = glow("#ffd95e"), glow("#ff8a30"), glow("#7fe6ff")
