-- A common room of the Sleepy Wolf. It lies well inside one zone, so that each copy costs only one.

local layout = require("lib.layout")

layout.decor("inn_room", 8, 8)
dee.place("common_room", "common_room", { at = { 8, 3, 8 } })
layout.put("inn_door", "inn_door", 8, 12.9, layout.NORTH, { comes_out = "inn_step" })
layout.put("barnaby", "barnaby", 7.4, 5, layout.SOUTH)
layout.put("west_table", "table", 4.5, 9.5)
layout.put("east_table", "table", 11.5, 8.5)
