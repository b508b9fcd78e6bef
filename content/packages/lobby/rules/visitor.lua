-- A player as the lobby knows them: in a district, and perhaps in a queue or a match besides.

local DISTRICTS_SHOWN = 50
-- Friends may crowd a district to this many times its size.
local CROWDING = 2

---@class Visitor: dee.Class
---@field district District?
---@field queue Matchmaker?
---@field match Match?
---@field status string for a hud
local Visitor = dee.class("Visitor", {
  fields = {
    district = { type = "entity" },
    queue = { type = "entity" },
    match = { type = "entity" },
    status = { default = "", see = "owner" },
  },
})

function Visitor:on_join()
  local districts = dee.all("Districts")[1]
  self:settle_in(districts and districts:choose())
  -- With no districts, only someone who quit in a match has to be moved.
  if districts or self.world.template then
    self:go_home()
  end
end

function Visitor:sign_off()
  self:withdraw()
  self:settle_in(nil)
end

Visitor.on_quit = Visitor.sign_off
Visitor.on_destroy = Visitor.sign_off

function Visitor:update_status()
  local district = self.district and self.district:title() or ""
  self.status = self.match and dee.text("In a match")
    or self.queue and dee.text("Waiting for a match")
    or district
end

---@param district District?
function Visitor:settle_in(district)
  if self.district then
    self.district:count(-1)
  end
  if district then
    district:count(1)
  end
  self.district = district
  self:update_status()
end

function Visitor:go_home()
  self.body:move_to({ world = self.district and self.district.place or "main" })
end

---Leaves the queue or the match.
function Visitor:withdraw()
  if self.queue then
    self.queue:dequeue(self)
  elseif self.match then
    self.match:release(self)
  end
end

---@param friend dee.Entity
function Visitor:on_visit(friend)
  if self.match or friend.match then
    dee.refuse("Wait until the match is over.")
  end
  local district = friend.district
  if district and district ~= self.district then
    if district.population >= district.keeper.size * CROWDING then
      dee.refuse("Their district is too crowded.")
    end
    self:settle_in(district)
  end
end

local function in_district(self)
  return self.district and not self.match, "You are not in a district."
end

Visitor:verb("districts", {
  range = "self",
  key = "N",
  when = in_district,
  run = function(self)
    local keeper, rows = self.district.keeper, {}
    for index = 1, math.min(#keeper.list, DISTRICTS_SHOWN) do
      local district = keeper.list[index]
      local go = { label = "Go", entity = self, verb = "change_district", args = { district = district } }
      rows[index] = {
        text = district:title(),
        detail = district == self.district and "you are here" or nil,
        meter = { value = math.min(district.population, keeper.size), max = keeper.size },
        buttons = district ~= self.district and district.population < keeper.size and { go } or nil,
      }
    end
    self:show({ title = "Districts", rows = rows })
  end,
})

Visitor:verb("change_district", {
  range = "self",
  hidden = true,
  cooldown = 3,
  args = { district = { type = "entity", any = true } },
  when = in_district,
  run = function(self, _, args)
    local district = args.district
    if not (district:exists() and district:is("District")) then
      dee.refuse("That district has closed.")
    elseif district ~= self.district and district.population >= district.keeper.size then
      dee.refuse("That district is full.")
    end
    self:settle_in(district)
    self:go_home()
    self:show(nil)
  end,
})

Visitor:verb("leave", {
  label = "Leave the queue or match",
  range = "self",
  when = function(self)
    return self.queue or self.match, "There is nothing to leave."
  end,
  run = Visitor.withdraw,
})
