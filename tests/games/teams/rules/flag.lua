dee.class("Scout", { fields = { role = { default = "runner", see = "team" } } })
dee.entity(
  "scout",
  { conceptual = "Scout", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } }
)

dee.class("Flag", {
  fields = { plan = { default = { "wait" }, see = "team" }, scores = { default = {}, see = "all" } },
})
dee.entity("flag", { conceptual = "Flag", visual = { shape = { ball = 0.5 } } })
