-- Changes the weather every few minutes, and lights the rangers' lanterns at dusk.

local SPELL_S = 240
local BLEND_S = 30
local DAWN, DUSK = 5.5, 18.5

-- Fair weather is listed twice, so that it comes twice as often.
local FAIR = { weather = { clouds = 0.3, wind = { 4, 0, 2 } }, fog = { from = 500, to = 2000 } }
local SPELLS = {
  FAIR,
  FAIR,
  { weather = { clouds = 0.6, wind = { 7, 0, 3 } }, fog = { from = 300, to = 1600 } },
  { weather = { clouds = 0.95, rain = 0.7, wind = { 6, 0, -3 } }, fog = { from = 40, to = 600 } },
}

---@class Sky: dee.Class
---@field dark boolean
local Sky = dee.class("Sky", { fields = { dark = { default = false } } })

function Sky:on_spawn()
  self:every(SPELL_S, "turn")
  self:every(10, "watch")
end

function Sky:turn()
  self.world.look:set(SPELLS[dee.random(#SPELLS)], { seconds = BLEND_S })
end

function Sky:watch()
  local hour = self.world:hour()
  local dark = hour < DAWN or hour > DUSK
  if dark ~= self.dark then
    self.dark = dark
    for _, ranger in ipairs(dee.players()) do
      ranger.lantern = dark
    end
  end
end

dee.entity("sky", { conceptual = "Sky" })
