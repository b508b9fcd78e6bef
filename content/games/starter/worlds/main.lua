dee.place("apple_tree", "tree", { at = { -1, 1.5, 0 } })
dee.place("pear_tree", "tree", { at = { 5, 1.5, -2 }, fields = { fruit = "pear" } })

for level = 1, 3 do
  dee.place("crate_" .. level, "crate", { at = { 8, level - 0.5, 2 } })
end
