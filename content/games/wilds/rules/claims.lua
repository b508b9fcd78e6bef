-- Land of one's own, to build on and to put one's own objects on. The land is divided into squares, and each
-- can hold one claim, with a margin all round so that nobody can be walled out.

local map = require("lib.map")

local SQUARE_M, SIDE_M = 16, 10
local MOST_RELIEF_M = 4

---@param at dee.Vector
---@return dee.Vector middle of its square
---@return string name
local function square_at(at)
  local x, z = math.floor(at.x / SQUARE_M), math.floor(at.z / SQUARE_M)
  return dee.vector(x + 0.5, 0, z + 0.5) * SQUARE_M, x .. "," .. z
end

---@class Claim: Plot
---@field square string
local Claim = dee.class("Claim", {
  extends = "Plot",
  mixins = { "Building" },
  fields = {
    square = { type = "string", index = true },
    width = { default = SIDE_M },
    depth = { default = SIDE_M },
  },
})

function Claim:vacate()
  dee.super(Claim).vacate(self)
  self:destroy()
end

dee.entity("claim", {
  conceptual = "Claim",
  dynamic = { kind = "fixed", shape = { cylinder = { 0.2, 1.6 } } },
  visual = { model = "signpost.glb", offset = { 0, -0.8, 0 } },
})

---@class Claimant: Maker
local Claimant = dee.class("Claimant", { mixins = { "Maker" }, fields = { coins = { default = 200 } } })

-- B opens the ranger's own plans.
Claimant:verb("build", { label = "Build on your claim", key = "N" })

---Refuses the verb if anything within a radius of the place is on another's claim.
---@param at dee.Vector
---@param radius number at most half a square
function Claimant:spare_claims(at, radius)
  for _, corner in ipairs({ { -1, 0, -1 }, { -1, 0, 1 }, { 1, 0, -1 }, { 1, 0, 1 } }) do
    local middle, name = square_at(at + dee.vector(corner) * radius)
    local claim = dee.where("Claim", "square", name)[1] --[[@as Claim?]]
    local gap = math.max(math.abs(at.x - middle.x), math.abs(at.z - middle.z)) - SIDE_M / 2
    if claim and claim.owner ~= self and gap < radius then
      dee.refuse("Not here: someone has claimed this land.")
    end
  end
end

Claimant:verb("stake_claim", {
  label = "Stake a claim",
  range = "self",
  when = function(self)
    return not self:building_site(), "You have a claim already."
  end,
  run = function(self)
    local middle = square_at(map.actor_pose().position)
    local lowest, highest = map.relief(self.world, middle, SIDE_M * 0.7)
    if map.distance(middle, map.CAMP) < map.CAMP_RADIUS + SIDE_M then
      dee.refuse("Not here: this is everyone's camp.")
    elseif lowest < map.SEA_LEVEL then
      dee.refuse("That needs dry land.")
    elseif highest - lowest > MOST_RELIEF_M then
      dee.refuse("It is too steep here.")
    end
    local from = middle + { 0, self.world:height(middle.x, middle.z), 0 }
    self.body:overlap({ from = from, radius = SIDE_M * 0.8 }, "settle", middle)
  end,
})

---@param result dee.Result
---@param middle dee.Vector
function Claimant:settle(result, middle)
  for _, hit in ipairs(result.found or {}) do
    if hit.entity and hit.entity:is("Building") then
      dee.refuse(dee.text("That is too near a building: {name}.", { name = hit.entity }))
    end
  end
  self:spare_claims(middle, 1)
  local corner, square = middle - { SIDE_M / 2, 0, SIDE_M / 2 }, select(2, square_at(middle))
  local fields = { corner = corner, square = square, owner = self }
  local claim = dee.spawn("claim", { at = corner - { 1.5, 0, 1.5 }, on_ground = true, fields = fields })
  ---@cast claim Claim
  claim:floor_corner()
  claim.look:set({ label = dee.text("{name}'s claim", { name = self }) })
  self.plot = claim
  self:tell("The levelled square by the post is yours. Choose Workshop to make things for it.")
end
