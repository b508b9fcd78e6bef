-- A type with no class has no rules. This one can be pushed about.
dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 10 },
  visual = { color = "#b07d48" },
})
