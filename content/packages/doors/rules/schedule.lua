-- Doors with opening hours.

-- A timer may fire a rounding error before its hour, so each is set for a moment after it.
local MOMENT_S = 0.01

---@class ScheduledDoor: Door
---@field opens_at number hours
---@field shuts_at number hours
---@field day_length number seconds
local ScheduledDoor = dee.class("ScheduledDoor", {
  extends = "Door",
  fields = {
    by_hand = { default = false },
    opens_at = { default = 9, min = 0, max = 24 },
    shuts_at = { default = 17, min = 0, max = 24 },
    day_length = { default = 86400, min = 1 },
  },
})

---@param hour number
---@return string
local function clock(hour)
  local minutes = math.floor(hour * 60)
  return ("%02d:%02d"):format(minutes // 60, minutes % 60)
end

function ScheduledDoor:on_spawn()
  dee.super(ScheduledDoor).on_spawn(self)
  self:keep_hours()
end

function ScheduledDoor:on_fields_edited()
  dee.super(ScheduledDoor).on_fields_edited(self)
  self:cancel("keep_hours")
  self:keep_hours()
end

---@return number hour of the day, from 0 to 24
function ScheduledDoor:hour()
  return dee.now() % self.day_length / self.day_length * 24
end

---Goes by the clock and not by turns, so it is right after any downtime. It looks at least once an hour of
---its day, so that hours which a rule has changed take effect.
function ScheduledDoor:keep_hours()
  local hour = self:hour()
  local hours_open = self.shuts_at - self.opens_at
  local open = (hour - self.opens_at) % 24 < (hours_open < 0 and hours_open + 24 or hours_open)
  self:set_open(open)
  local hours_left = ((open and self.shuts_at or self.opens_at) - hour) % 24
  self:after(math.min(hours_left, 1) / 24 * self.day_length + MOMENT_S, "keep_hours")
end

ScheduledDoor:verb("read_hours", {
  label = "Read the opening hours",
  run = function(self, actor)
    local hours = { opens = clock(self.opens_at), shuts = clock(self.shuts_at), now = clock(self:hour()) }
    actor:tell(dee.text("Open from {opens} to {shuts}. It is now {now}.", hours))
  end,
})
