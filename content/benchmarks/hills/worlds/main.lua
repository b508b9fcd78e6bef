local edge = dee.data.square.side.metres / 2 + 0.5

dee.place("north", "high_wall", { at = { 0, 20, -edge } })
dee.place("south", "high_wall", { at = { 0, 20, edge } })
dee.place("west", "high_wall", { at = { -edge, 20, 0 }, yaw = 90 })
dee.place("east", "high_wall", { at = { edge, 20, 0 }, yaw = 90 })

-- One of each to 400 square metres.
local area = { { -edge, -edge }, { edge, edge } }
dee.scatter("houses", "house", { spacing = 20, area = area })
dee.scatter("trees", "tree", { spacing = 20, area = area })
