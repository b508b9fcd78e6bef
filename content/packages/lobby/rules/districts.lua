-- Districts: parallel copies of one world, made as players come and destroyed as they go.

-- An empty district lingers, so that its last player is well away and a quick return finds it there.
local LINGER_S = 10

---@class Districts: dee.Class
---@field template string
---@field size integer the players that fill one
---@field list District[] in order of number
local Districts = dee.class("Districts", {
  fields = {
    template = { type = "string" },
    size = { type = "integer", default = 30, min = 1 },
    list = { default = {} },
  },
})

dee.entity("districts", { conceptual = "Districts" })

---@return District district the fullest that has room, since players come for company
function Districts:choose()
  local best
  for _, district in ipairs(self.list) do
    if district.population < self.size and (not best or district.population > best.population) then
      best = district
    end
  end
  return best or self:open()
end

---@return District district a new one, with the lowest number that is free
function Districts:open()
  local number = 1
  while self.list[number] and self.list[number].number == number do
    number = number + 1
  end
  local fields = { keeper = self, number = number, place = dee.instance(self.template).name }
  local district = dee.spawn("district", { world = "main", fields = fields }) --[[@as District]]
  table.insert(self.list, number, district)
  return district
end

---@class District: dee.Class
---@field keeper Districts
---@field number integer
---@field place string the name of its world
---@field population integer
local District = dee.class("District", {
  fields = {
    keeper = { type = "entity" },
    number = { type = "integer" },
    place = { type = "string" },
    population = { type = "integer", default = 0, min = 0 },
  },
})

dee.entity("district", { conceptual = "District" })

---@return string
function District:title()
  return dee.text("District {n}", { n = self.number })
end

---@param change integer
function District:count(change)
  self.population = self.population + change
  self:cancel("close")
  if self.population == 0 then
    self:after(LINGER_S, "close")
  end
end

function District:close()
  local list = self.keeper.list
  for index, district in ipairs(list) do
    if district == self and #list > 1 then
      table.remove(list, index)
      dee.world(self.place):destroy()
      return self:destroy()
    end
  end
end
