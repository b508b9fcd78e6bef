-- The arch that leads to the hunt. A player may use it, or just walk through.

dee.entity("arch", {
  conceptual = "MatchGate",
  fields = { matchmaker = "hunts" },
  dynamic = {
    kind = "fixed",
    shape = {
      compound = {
        { box = { 0.7, 3.6, 0.7 }, at = { -1.65, 0, 0 } },
        { box = { 0.7, 3.6, 0.7 }, at = { 1.65, 0, 0 } },
        { box = { 4, 0.7, 0.7 }, at = { 0, 1.45, 0 } },
      },
    },
  },
  visual = { model = "arch.glb", offset = { 0, -1.8, 0 }, label = "To the hunt", tag = true },
})

---@class Threshold: dee.Class
local Threshold = dee.class("Threshold")

function Threshold:on_enter(other)
  if other:is("Hunter") and not (other.queue or other.match) then
    dee.find("hunts"):enqueue(other)
  end
end

dee.entity("threshold", {
  conceptual = "Threshold",
  dynamic = { kind = "sensor", shape = { box = { 2.6, 2, 0.6 } } },
})
