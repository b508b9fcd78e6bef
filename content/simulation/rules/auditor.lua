-- Stirs the world on a timer until told to rest, and then checks every book.

---@class Auditor: dee.Entity
---@field began number
---@field stirs integer
---@field crates dee.Entity[]
---@field gone dee.Entity[]
local Auditor = dee.class("Auditor", {
  fields = {
    began = { default = 0 },
    stirs = { type = "integer", default = 0 },
    crates = { default = {} },
    gone = { default = {} },
  },
})

local STIR_EVERY = 2.5
local CRATES = 2

---@return dee.Vector
local function spot()
  return dee.vector(dee.random() * 8 - 4, 2, dee.random() * 8 - 4)
end

function Auditor:on_spawn()
  self.began = dee.now()
  self:every(STIR_EVERY, "stir")
end

function Auditor:stir()
  self.stirs = self.stirs + 1
  self.gone[#self.gone + 1] = dee.find("stable"):stir()
  local crates = self.crates
  if #crates < CRATES then
    table.insert(crates, dee.spawn("crate", { at = spot(), velocity = spot() }))
  elseif #crates == 0 then
    return
  elseif dee.random() < 0.5 then
    crates[1].body:move_to(spot())
  else
    local oldest = table.remove(crates, 1)
    table.insert(self.gone, oldest)
    oldest:destroy()
  end
end

function Auditor:rest()
  self:cancel("stir")
  dee.find("load"):rest()
  for _, shuttle in ipairs(dee.world("void"):all("Shuttle")) do
    shuttle:cancel("push")
  end
end

--- Brings the shuttles to a stop, once their last answers are in.
function Auditor:halt()
  for _, shuttle in ipairs(dee.world("void"):all("Shuttle")) do
    assert(shuttle.pushes > 0 and shuttle.answers == shuttle.pushes, "a request was never answered")
    shuttle.body:set_velocity({ 0, 0, 0 })
  end
  assert(self.stirs <= (dee.now() - self.began) / STIR_EVERY, "a timer has fired too often")
end

---@return { live: dee.Entity[], gone: dee.Entity[], inside: dee.Entity[], riding: table, stones: table }
function Auditor:audit()
  local live, inside, coins = {}, {}, 0
  for _, payer in ipairs(dee.all("Payer")) do
    coins = coins + payer.coins - 1000
    assert(not payer.slip, payer.slip)
    table.insert(live, payer)
  end
  assert(coins == 0, "coins have been made or lost")
  for _, shuttle in ipairs(dee.world("void"):all("Shuttle")) do
    assert(not shuttle.slip, shuttle.slip)
    table.insert(live, shuttle)
  end
  for _, crate in ipairs(self.crates) do
    table.insert(live, crate)
  end
  dee.find("load"):audit()
  local turnstile = dee.all("Turnstile")[1]
  assert(not turnstile.slip, turnstile.slip)
  for entity in pairs(turnstile.inside) do
    table.insert(inside, entity)
  end
  local riding = dee.find("stable"):audit(live)
  return { live = live, gone = self.gone, inside = inside, riding = riding, stones = dee.all("stone") }
end

dee.entity("auditor", { conceptual = "Auditor" })
