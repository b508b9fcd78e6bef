-- Limits on how often something is done. Each is kept in a field, as the time when all so far is paid for.

local allowance = {}

---@class workshop.Rate
---@field field string
---@field per_second number
---@field burst integer

---@type table<string, workshop.Rate>
local RATES = {
  speech = { field = "objects_quiet_at", per_second = 1, burst = 12 },
  changes = { field = "objects_still_at", per_second = 2, burst = 20 },
  visits = { field = "visits_paid_at", per_second = 5, burst = 100 },
  offers = { field = "offers_paid_at", per_second = 0.2, burst = 3 },
}

---@param fields table<string, dee.Field> a class's, to which the allowances' are added
---@return table<string, dee.Field>
function allowance.with_fields(fields)
  for _, rate in pairs(RATES) do
    fields[rate.field] = { default = 0, save = false }
  end
  return fields
end

---@param maker Maker
---@param kind "speech"|"changes"|"visits"|"offers"
---@return boolean allowed
function allowance.spend(maker, kind)
  local rate, now = RATES[kind], dee.now()
  local paid_at = math.max(maker[rate.field], now)
  if paid_at > now + (rate.burst - 0.5) / rate.per_second then
    return false
  end
  maker[rate.field] = paid_at + 1 / rate.per_second
  return true
end

return allowance
