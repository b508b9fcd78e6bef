-- The castle's doors, and the far-apart winches that raise its gate.

local props = require("lib.props")

local RELOCK_S = 20

-- The camera flies to the gate, and watches it rise.
local GATE_SCENE = {
  { to = { 6, 4, -14 }, look_at = { 0, 3, -28 }, seconds = 0.8 },
  { together = { { to = { 2, 2.5, -18 }, seconds = 2 }, { shake = 0.08, seconds = 1.5 } } },
}

---A switch that only turns on, so that one knight cannot undo another's work.
---@class Winch: Switch
---@field holds_for number seconds
local Winch = dee.class("Winch", {
  extends = "Switch",
  fields = { door = { default = "castle_gate" }, holds_for = { default = 45, min = 1 } },
})

Winch:verb("pull", {
  run = function(self, actor)
    self:set_on(false)
    self:set_on(true)
    self:cancel("set_on")
    self:after(self.holds_for, "set_on", false)
    if dee.find(self.door).open then
      actor:tell("Far off, chains rattle. The gate is up!")
      dee.camera(actor):play(GATE_SCENE)
    else
      actor:tell(
        dee.text("It will hold for {n} seconds. Run for the other one!", { n = math.floor(self.holds_for) })
      )
    end
    actor:did("pull", self)
  end,
})

dee.entity("winch", {
  conceptual = "Winch",
  dynamic = props.block(0.7, 1.3, 0.7),
  visual = {
    model = "lever.glb",
    tag = true,
    states = { { field = "on", look = { model = "lever_pulled.glb" } } },
  },
})

---From the inside, one pull is enough.
local Latch = dee.class("Latch")

Latch:verb("pull", {
  label = "Raise the gate",
  run = function(self, actor)
    dee.find("castle_gate"):set_open(true)
    actor:did("pull", self)
  end,
})

dee.entity(
  "latch",
  { conceptual = "Latch", dynamic = props.block(0.7, 1.3, 0.7), visual = { model = "lever.glb" } }
)

dee.entity("portcullis", {
  conceptual = "Door",
  fields = { by_hand = false, switches = 2, travel = 3.4, takes = 2, closes_after = 40, sound = "gate.wav" },
  dynamic = { kind = "slider", shape = { box = { 4, 4, 0.2 } } },
  visual = { model = "portcullis.glb", offset = { 0, -2, 0 } },
})

-- A day in the valley lasts four minutes.
dee.entity("moon_door", {
  conceptual = "ScheduledDoor",
  fields = { opens_at = 19, shuts_at = 6, day_length = 240, takes = 2, sound = "bell.wav" },
  dynamic = { kind = "hinge", shape = { box = { 3, 3, 0.25 } }, pivot = { -1.5, 0, 0 } },
  visual = { model = "moon_door.glb", offset = { 0, -1.5, 0 } },
})

---It locks itself again, so that every knight needs a key.
---@class CryptDoor: Door
local CryptDoor = dee.class("CryptDoor", { extends = "Door", fields = { locked = { default = true } } })

function CryptDoor:on_open()
  self:cancel("relock")
end

function CryptDoor:on_shut()
  self:after(RELOCK_S, "relock")
end

function CryptDoor:relock()
  self.locked = true
end

dee.entity("crypt_door", {
  conceptual = "CryptDoor",
  fields = { key = "crypt_key", closes_after = 10, sound = "door.wav" },
  dynamic = { kind = "hinge", shape = { box = { 3.9, 3, 0.25 } }, pivot = { -1.95, 0, 0 } },
  visual = { model = "locked_door.glb", offset = { 0, -1.5, 0 }, scale = { 1.3, 1, 1 } },
})

---To the rules, a lift is a door that opens upward, and then opens again.
---@class Lift: Door
local Lift = dee.class("Lift", { extends = "Door" })

function Lift:on_shut()
  self:after(self.closes_after, "set_open", true)
end

function Lift:on_spawn()
  self:on_shut()
end

dee.entity("wall_lift", {
  conceptual = "Lift",
  fields = { by_hand = false, travel = 4.8, takes = 3, closes_after = 7 },
  dynamic = { kind = "slider", shape = { box = { 3, 0.2, 3 } } },
  visual = { model = "lift.glb", offset = { 0, -0.1, 0 }, label = "Lift" },
})
