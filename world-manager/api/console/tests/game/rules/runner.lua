-- Runners go at whatever pace their field says, and count the times that they have looked at it.

local Runner = dee.class("Runner", {
  fields = {
    pace = { default = 4, min = 0, max = 10 },
    looks = { type = "integer", default = 0 },
  },
})

function Runner:on_join()
  self:every(0.25, "keep_pace")
end

function Runner:keep_pace()
  local pace = self.pace
  self.looks = self.looks + 1
  self.body:set({ speed = pace })
end

Runner:verb("say", {
  range = "self",
  args = { text = { type = "string" } },
  run = function(self, _, args)
    dee.account(self):log_chat("say", args.text)
  end,
})

dee.entity(
  "runner",
  { conceptual = "Runner", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } }
)
dee.entity("cone", { dynamic = { kind = "fixed", shape = { ball = 0.3 } }, visual = { color = "#f0925b" } })
