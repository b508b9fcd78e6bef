-- A ranger's pack. It is a few counts and no items, so it tells the crafting package how to use it.

local goods = require("lib.goods")

local COUNT = { type = "integer", default = 0, min = 0, see = "owner" }

---@class Packer: Crafter
---@field wood integer
---@field stone integer
---@field hides integer
---@field berries integer
---@field meat integer
---@field stew integer
---@field axe integer
---@field pick integer
local Packer = dee.class("Packer", {
  extends = "Crafter",
  fields = {
    wood = COUNT,
    stone = COUNT,
    hides = COUNT,
    berries = COUNT,
    meat = COUNT,
    stew = COUNT,
    axe = COUNT,
    pick = COUNT,
  },
})

---Adds to the pack, and says so.
---@param gains table<string, integer>
function Packer:gain(gains)
  local parts = {}
  for kind, count in pairs(gains) do
    self[kind] = self[kind] + count
    table.insert(parts, dee.text("+{n} {item}", { n = count, item = goods.LABELS[kind] }))
  end
  self:tell(table.concat(parts, ", "))
end

---Takes from the pack, or refuses the verb.
---@param costs table<string, integer>
function Packer:spend(costs)
  for kind, count in pairs(costs) do
    if self[kind] < count then
      local lack = { n = count, item = goods.LABELS[kind], held = self[kind] }
      dee.refuse(dee.text("That takes {n} {item}, and you have {held}.", lack))
    end
    self[kind] = self[kind] - count
  end
end

function Packer:count_material(kind)
  return self[kind]
end

function Packer:use_material(kind, count)
  self:spend({ [kind] = count })
end

function Packer:receive_product(kind, count)
  self:gain({ [kind] = count })
  self.look:sound("build.wav")
end

function Packer:describe_material(kind)
  return goods.LABELS[kind], goods.icon(kind, 20, "text")
end

---One of each tool is enough.
---@param recipe CraftingRecipe
---@return boolean
function Packer:knows_recipe(recipe)
  return recipe.station ~= "workbench" or self[recipe.makes] == 0
end
