-- Blossom Lane runs from west to east. The family's home is on its north side, between two lots for sale.

local STREET_Z = 34

dee.place("family_home", "family_home", {
  at = { 32, 0.7, 30.4 },
  yaw = 180,
  fields = { corner = { 23, 0, 14 }, address = "3 Blossom Lane" },
})

for number, lot in pairs({ [1] = { 8, 18 }, [5] = { 44, 18 }, [2] = { 8, 38 }, [6] = { 44, 38 } }) do
  local is_north = lot[2] < STREET_Z
  dee.place("lot_" .. number, "lot", {
    at = { lot[1] + 6, 0.7, is_north and 30.4 or 37.6 },
    yaw = is_north and 180 or 0,
    fields = { corner = { lot[1], 0, lot[2] }, address = number .. " Blossom Lane" },
  })
end

---@param kind string
---@param height number of its centre
---@param spots number[][] x, z and perhaps a yaw
local function scatter(kind, height, spots)
  for _, spot in ipairs(spots) do
    local name = ("%s_%g_%g"):format(kind, spot[1], spot[2])
    dee.place(name, kind, { at = { spot[1], height, spot[2] }, yaw = spot[3] })
  end
end

for x = 4, 60, 8 do
  scatter("street", 0, { { x, STREET_Z } })
end
for _, x in ipairs({ 24, 26, 28, 34, 36, 38, 40 }) do
  scatter("picket_fence", 0.45, { { x, 30.2 } })
end

scatter("neighbour", 2, { { 32, 44 }, { 16, 8, 180 }, { 49, 8, 180 } })
scatter("street_lamp", 1.5, { { 21.5, 30.7 }, { 42.5, 30.7 }, { 24, 37.3 }, { 40, 37.3 } })
scatter("oak", 1, {
  { 21.5, 16 },
  { 42.5, 15, 90 },
  { 27, 10, 40 },
  { 36, 9, 200 },
  { 5, 27 },
  { 59, 26, 70 },
  { 24, 43 },
  { 40, 45, 130 },
})
scatter("bush", 0.5, { { 22, 28.5 }, { 42, 28.5, 60 }, { 22, 21, 30 }, { 42, 22 }, { 31.5, 12.5 } })
scatter(
  "flowers",
  0,
  { { 25, 28 }, { 37.5, 27.8, 90 }, { 21.5, 24.5 }, { 42.5, 25, 45 }, { 27, 39 }, { 37, 39 } }
)
