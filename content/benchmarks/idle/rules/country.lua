-- Depots of crates, spread over a square 100 km across, where nothing ever happens.

local SIDE, ZONE = 100000, 64

---@class Crate: dee.Entity
---@field grain integer
dee.class("Crate", { fields = { grain = { type = "integer", default = 0 } } })

dee.entity("crate", {
  conceptual = "Crate",
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 10 },
  visual = { color = "#a16207" },
})

---@class Country: dee.Entity
local Country = dee.class("Country", {})

--- Builds depots `first` to `last`, counted from 0, of `total`. Each is 100 crates in the middle of a zone.
---@param first integer
---@param last integer
---@param total integer
function Country:build(first, last, total)
  -- An odd number would put a depot on the spawn point, whose zones are never unloaded.
  local columns = 2 * math.ceil(math.sqrt(total) / 2)
  local function middle(place)
    return (((place + 0.5) / columns - 0.5) * SIDE // ZONE + 0.5) * ZONE
  end
  for depot = first, last do
    local x, z = middle(depot % columns), middle(depot // columns)
    for index = 0, 99 do
      local at = { x + 2 * (index % 10) - 9, 0.5, z + 2 * (index // 10) - 9 }
      dee.spawn("crate", { at = at, fields = { grain = index + 1 } })
    end
  end
end

dee.entity("country", { conceptual = "Country" })
