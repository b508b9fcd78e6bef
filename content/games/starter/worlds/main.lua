dee.place("apple_tree", "tree", { at = { -1, 0, 0 }, on_ground = true })
dee.place("pear_tree", "tree", { at = { 5, 0, -2 }, on_ground = true, fields = { fruit = "pear" } })

for level = 1, 3 do
  dee.place("crate_" .. level, "crate", { at = { 8, dee.height(8, 2) + level - 0.5, 2 } })
end
