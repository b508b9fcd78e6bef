-- The catalogue, in place of the building package's list. Its buttons use that package's verbs, and leave out
-- the place, which the client then asks the player to point at.

local goods = require("items.goods")

---@param host Host
---@param kind string what is pictured
---@param offer { label: string, verb: string, args: table?, name: string?, note: string?, is_free: boolean? }
---@return dee.Widget
local function tile(host, kind, offer)
  local price = offer.is_free and 0 or dee.type(kind).fields.price
  local tag = { { image = "ui/coin.png", size = 16 }, { text = tostring(price), heading = true } }
  local lines = {
    { model = kind, size = 72 },
    { text = offer.name or dee.type(kind).label, text_size = 13 },
    { row = tag, gap = 4, align = "center" },
    offer.note ~= nil and { text = offer.note, color = "accent", text_size = 12 },
  }
  return {
    button = offer.label,
    content = { { column = lines, gap = 2, align = "center" } },
    tooltip = goods.coins(price),
    background = offer.note and "chosen" or "stripe",
    disabled = price > host.coins,
    verb = offer.verb,
    args = offer.args,
  }
end

---@param host Host
---@param class string
---@param verb string
---@param label fun(thing: string): string
---@return dee.Widget[]
local function tiles(host, class, verb, label)
  local wishes, all = {}, {}
  for _, resident in ipairs(host.plot:residents()) do
    wishes[resident.wish or ""] = dee.text("{name}'s wish", { name = resident })
  end
  for _, kind in ipairs(dee.types(class)) do
    if dee.type(kind).fields.price > 0 then
      local name = label(dee.text(dee.type(kind).label))
      table.insert(
        all,
        tile(host, kind, { label = name, verb = verb, args = { kind = kind }, note = wishes[kind] })
      )
    end
  end
  return all
end

---@param title string
---@param cells dee.Widget[]
---@return dee.Widget
local function page(title, cells)
  return { title = title, scroll = { { grid = cells, columns = 4, gap = 6 } }, height = 300 }
end

dee.screen("catalogue", {
  title = "Build",
  draw = function(host)
    local plot = host.plot
    local furniture = tiles(host, "Furniture", "furnish", function(thing)
      return dee.text("Buy {thing}", { thing = thing })
    end)
    local floors = tiles(host, "Floor", "lay_floor", function(thing)
      return dee.text("Lay {thing}", { thing = thing })
    end)
    local walls = {
      tile(host, plot.wall_type, { label = "Draw wall", name = "A metre of wall", verb = "draw_wall" }),
      tile(host, plot.doorway_type, { label = "Cut doorway", verb = "cut_doorway" }),
      tile(
        host,
        plot.wall_type,
        { label = "Remove wall", name = "Remove wall", verb = "remove_wall", is_free = true }
      ),
    }
    return {
      tabs = { page("Furniture", furniture), page("Walls", walls), page("Floors", floors) },
      width = 460,
    }
  end,
})
