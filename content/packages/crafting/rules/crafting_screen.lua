-- The recipes that a crafter knows, with what each needs. It redraws as materials come and go.

local recipes = require("crafting.recipes")
local widgets = require("items.widgets")

---@param crafter Crafter
---@param kind string
---@param size number
---@return string label
---@return dee.Widget picture
local function describe(crafter, kind, size)
  local label, picture = crafter:describe_material(kind)
  picture.size = size
  return dee.text(label), picture
end

---@param crafter Crafter
---@param place Crafter|Station
---@param recipe CraftingRecipe
---@return dee.Widget
local function recipe_row(crafter, place, recipe)
  local needs, affordable = {}, true
  for index, need in ipairs(recipe.needs) do
    local label, picture = describe(crafter, need.kind, 20)
    local held = crafter:count_material(need.kind)
    local text = dee.text("{item} {held}/{n}", { item = label, held = held, n = need.count })
    local color = held >= need.count and "good" or "bad"
    needs[index] =
      { row = { picture, { text = text, color = color, text_size = 13 } }, gap = 3, align = "center" }
    affordable = affordable and held >= need.count
  end
  local label, picture = describe(crafter, recipe.makes, 40)
  label = recipe.label and dee.text(recipe.label) or label
  local title = recipe.count > 1 and dee.text("{item} × {n}", { item = label, n = recipe.count }) or label
  local is_here = not recipe.station or (place ~= crafter and place.station == recipe.station)
  return widgets.entry({
    picture,
    { column = { title, { row = needs, gap = 8, wrap = true } }, gap = 2, grow = true },
    is_here and {
      button = dee.text("Make {item}", { item = label }),
      content = { "Make" },
      tooltip = dee.text("{n} second", { n = recipe.seconds }, "{n} seconds"),
      disabled = not affordable,
      entity = place,
      verb = "craft",
      args = { recipe = recipe.name },
    } or { text = dee.text("At: {station}", { station = dee.text(recipe.station) }), color = "muted" },
  })
end

dee.screen("crafting", {
  title = function(crafter, place)
    return place == crafter and "Crafting" or dee.text("{name}", { name = place })
  end,
  draw = function(crafter, place)
    local rows = {}
    for _, recipe in ipairs(recipes.all) do
      -- By hand, the rest are listed too, so that a player learns where to go.
      if crafter:knows_recipe(recipe) and (place == crafter or recipe.station == place.station) then
        table.insert(rows, recipe_row(crafter, place, recipe))
      end
    end
    return {
      column = {
        widgets.list(rows, "You know nothing to make here."),
        { slider = "batches", label = "How many", min = 1, max = 10, step = 1, value = 1 },
      },
      gap = 8,
      width = 380,
      align = "stretch",
    }
  end,
})
