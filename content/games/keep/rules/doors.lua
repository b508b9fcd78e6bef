-- Everything that opens and shuts. The rules say where a door should be; its zone moves it there, carries
-- whoever stands on it, and waits for whoever is in the way.

local masonry = require("lib.masonry")
local palette = require("lib.palette")

---@class Door: dee.Class
---@field is_open boolean
---@field travel number degrees for a hinge, metres for a slider
---@field takes number seconds to open or shut
---@field stays_open number seconds
local Door = dee.class("Door", {
  fields = {
    is_open = { default = false, see = "all" },
    travel = { default = 90 },
    takes = { default = 1.5, min = 0.1 },
    stays_open = { default = 6, min = 1, max = 600 },
  },
})

function Door:open()
  self.is_open = true
  self.body:drive(self.travel, self.takes)
  -- A timer is saved with its entity, so the door shuts on time even after a restart.
  self:after(self.stays_open, "shut")
end

function Door:shut()
  self.is_open = false
  self.body:drive(0, self.takes)
end

dee.entity("portcullis", {
  conceptual = "Door",
  fields = { travel = 3.4, stays_open = 12 },
  dynamic = { kind = "slider", shape = { box = { 4, 4, 0.2 } } },
  visual = { color = palette.iron, shape = masonry.lattice(4, 4) },
})

---A door that opens by itself.
---@class Clockwork: Door
---@field stays_shut number seconds
local Clockwork = dee.class("Clockwork", {
  extends = "Door",
  fields = {
    stays_shut = { default = 6, min = 1, max = 600 },
  },
})

function Clockwork:on_spawn()
  self:after(self.stays_shut, "open")
end

function Clockwork:shut()
  dee.super(Clockwork).shut(self)
  self:after(self.stays_shut, "open")
end

dee.entity("treasury_door", {
  conceptual = "Clockwork",
  dynamic = { kind = "hinge", shape = { box = { 3, 4, 0.25 } }, pivot = { -1.5, 0, 0 } },
  visual = { color = palette.dark_wood },
})

-- To the rules, a lift is a door that opens upward.
dee.entity("lift", {
  conceptual = "Clockwork",
  fields = { travel = 4.8, takes = 3, stays_open = 7, stays_shut = 7 },
  dynamic = { kind = "slider", shape = { box = { 3, 0.2, 3 } } },
  visual = { color = palette.wood },
})
