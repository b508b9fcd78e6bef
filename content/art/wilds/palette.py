"""The colours that the models of the Wilds share."""

from kit.mesh import glow, paint

FIR, LEAF, GOLD = paint("#2f6b52"), paint("#5a9c42"), paint("#e9b73f")
BARK, TIMBER, PLANK = paint("#5f4330"), paint("#8d6238"), paint("#c0935c")
STONE, CHALK, IRON = paint("#8f939b"), paint("#f3eddf"), paint("#3c4149")
RED, CANVAS, TURF = paint("#c2452f"), paint("#efe0bb"), paint("#6f9c48")
LEATHER, LUPIN = paint("#7a4a2b"), paint("#8b6fd6")
FLAME, EMBER = glow("#ffd463"), glow("#ff8a33")
