-- The catalogue, in place of the building package's list. Its buttons use that package's verbs, and leave out
-- the place, which the client then asks the player to point at.

local goods = require("items.goods")

-- The verbs that take two points.
local SPANS = { draw_wall = true, lay_floor = true, remove_floor = true }

-- These are drawn as several pieces, so one model stands for each.
local PICTURES = { door = "door_leaf.glb", roof = "roof_hip.glb" }

---@class Offer
---@field label string
---@field verb string
---@field args table?
---@field name string?
---@field note string?
---@field is_free boolean?

---A picture that builds at once, over a button that shows a preview first.
---@param host Host
---@param kind string what is pictured
---@param offer Offer
---@return dee.Widget
local function tile(host, kind, offer)
  local price = offer.is_free and 0 or dee.type(kind).fields.price
  local tag = { { image = "ui/coin.png", size = 16 }, { text = tostring(price), heading = true } }
  local lines = {
    { model = PICTURES[kind] or kind, size = 72 },
    { text = offer.name or dee.type(kind).label, text_size = 13 },
    not offer.is_free and { row = tag, gap = 4, align = "center" },
    offer.note ~= nil and { text = offer.note, color = "accent", text_size = 12 },
  }
  local build = {
    button = offer.label,
    content = { { column = lines, gap = 2, align = "center" } },
    tooltip = not offer.is_free and goods.coins(price),
    background = offer.note and "chosen" or "stripe",
    disabled = price > host.coins,
    verb = offer.verb,
    args = offer.args,
    grow = true,
  }
  local preview = {
    button = dee.text("Preview {thing}", { thing = dee.text(offer.name or dee.type(kind).label) }),
    content = { { text = "Preview", text_size = 13 } },
    verb = SPANS[offer.verb] and "preview_span" or "preview_at",
    args = { tool = offer.verb, kind = offer.args and offer.args.kind },
  }
  return { column = { build, preview }, gap = 2, align = "stretch" }
end

---@param host Host
---@param class string
---@param verb string
---@param label string with a place for the {thing}
---@return dee.Widget[]
local function tiles(host, class, verb, label)
  local wishes, all = {}, {}
  for _, resident in ipairs(host.plot:residents()) do
    wishes[resident.wish or ""] = dee.text("{name}'s wish", { name = resident })
  end
  for _, kind in ipairs(dee.types(class)) do
    if dee.type(kind).fields.price > 0 then
      local args = { kind = kind, yaw = verb == "furnish" and 0 or nil }
      local name = dee.text(label, { thing = dee.text(dee.type(kind).label) })
      table.insert(all, tile(host, kind, { label = name, verb = verb, args = args, note = wishes[kind] }))
    end
  end
  return all
end

---@param title string
---@param ... dee.Widget[]
---@return dee.Widget
local function page(title, ...)
  local cells = {}
  for _, more in ipairs({ ... }) do
    table.move(more, 1, #more, #cells + 1, cells)
  end
  return { title = title, scroll = { { grid = cells, columns = 4, gap = 6 } }, height = 245 }
end

---@param host Host
---@return dee.Widget
local function storeys(host)
  local row = { { text = "Build on", color = "muted" } }
  for storey, name in pairs({ [0] = "Ground floor", "Upstairs" }) do
    local background = storey == host.building_storey and "chosen" or "stripe"
    table.insert(
      row,
      { button = name, verb = "choose_storey", args = { storey = storey }, background = background }
    )
  end
  return { row = row, gap = 6, align = "center" }
end

dee.screen("catalogue", {
  title = "Build",
  draw = function(host)
    local wall, doorway = host.plot.wall_type, host.plot.doorway_type
    local function removal(kind, label, verb)
      return { tile(host, kind, { label = label, name = label, verb = verb, is_free = true }) }
    end
    local walls = {
      tile(host, wall, { label = "Draw wall", name = "A metre of wall", verb = "draw_wall" }),
      tile(host, doorway, { label = "Cut doorway", verb = "cut_doorway" }),
    }
    local pages = {
      page("Furniture", tiles(host, "Furnishing", "furnish", "Buy {thing}")),
      page(
        "Walls",
        walls,
        tiles(host, "PlotFitting", "fit_in_wall", "Fit {thing}"),
        removal("tall_wall", "Wall up", "wall_up"),
        removal(wall, "Remove wall", "remove_wall")
      ),
      page(
        "Floors",
        tiles(host, "Floor", "lay_floor", "Lay {thing}"),
        tiles(host, "PlotStairs", "furnish", "Buy {thing}"),
        removal("paving", "Remove floor", "remove_floor")
      ),
      page(
        "Roofs",
        tiles(host, "PlotRoof", "put_roof", "Put on {thing}"),
        removal("roof", "Remove roof", "remove_roof")
      ),
    }
    return { column = { { tabs = pages }, storeys(host) }, gap = 6, width = 460, align = "stretch" }
  end,
})
