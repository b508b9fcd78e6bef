-- The life of a creation's script: starting, stopping, its timers, and the events that it is given.

local allowance = require("workshop.allowance")
local filter = require("chat.filter")

---@class Creation
local Creation = require("workshop.creation")

local MOST_TIMERS = 8
local FOLLOWERS_AFTER_S = 3
local FOLLOWERS_AT_ONCE = 10
local FOLLOWERS_EVERY_S = 0.2

---@return boolean
function Creation:is_running()
  local is_held_up = self.paused or self.suspended or self.owner.scripts_suspended
  return self.plot ~= nil and self.source ~= "" and not is_held_up
end

---Forgets all that the script has set up, apart from its state.
function Creation:stop()
  self.revision, self.started, self.timers, self.options = self.revision + 1, false, {}, {}
  self.greets_on, self.hears_on, self.sleeps_on, self.waits_for = nil, nil, nil, nil
  self:cancel("ring")
  self:advertise(nil)
end

function Creation:restart()
  self:stop()
  self:post({ handler = "on_start" })
end

---@param why string
function Creation:pause(why)
  self:stop()
  self.paused = why
  self:note(why)
  local args = { name = self.title, why = filter.clean(why) }
  self:tell_owner(dee.text("The script of {name} is paused: {why}", args))
end

---Gives it a source that compiles, and passes that on to the copies that follow it.
---@param source string
function Creation:install(source)
  self.source, self.paused, self.log = source, nil, {}
  self:restart()
  self:cancel("update_followers")
  if dee.where("Creation", "follows", self)[1] then
    self:after(FOLLOWERS_AFTER_S, "update_followers", 0)
  end
end

---A few at a time, since a popular object may have thousands.
---@param last_id integer
function Creation:update_followers(last_id)
  local done = 0
  for _, copy in ipairs(dee.where("Creation", "follows", self)) do
    if done == FOLLOWERS_AT_ONCE then
      return self:after(FOLLOWERS_EVERY_S, "update_followers", last_id)
    elseif copy.id > last_id then
      copy:take_update()
      done, last_id = done + 1, copy.id
    end
  end
end

function Creation:take_update()
  local parent = assert(self.follows)
  if not (self.suspended or parent.suspended) and self.source ~= parent.source then
    self.sealed, self.bought = not parent:allows(self.owner, "read"), not parent:allows(self.owner, "copy")
    self:install(parent.source)
  end
end

-- Events

---@param event workshop.Event
---@return boolean is_queued
function Creation:post(event)
  event.creation = self
  return self:is_running() and self.owner:scripts():push(event)
end

---An event that someone has caused. Each visitor may cause only so many, since the owner pays for them.
---@param handler string
---@param visitor dee.Entity
---@param first any
---@param second any
---@return boolean is_queued
function Creation:post_visit(handler, visitor, first, second)
  if
    visitor ~= self.owner
    and visitor:is("Maker")
    and not allowance.spend(visitor --[[@as Maker]], "visits")
  then
    return false
  end
  local pose, account = dee.poses().actor, dee.account(visitor)
  local at = pose and self.plot and pose.position - self.plot.corner
  local is_on_plot = at and at.x >= 0 and at.z >= 0 and at.x <= self.plot.width and at.z <= self.plot.depth
  local described = {
    id = visitor.id,
    name = account and account.shown_name or visitor.look.label,
    is_player = account ~= nil,
    is_owner = visitor == self.owner,
    position = at and is_on_plot and { x = at.x, y = at.y, z = at.z } or nil,
  }
  return self:post({
    handler = handler,
    visitor = visitor,
    described = described,
    first = first,
    second = second,
  })
end

---@param event workshop.Event
---@return table
function Creation:script_input(event)
  local plot, account = assert(self.plot), dee.account(self.owner)
  local me = {
    id = self.id,
    name = self.title,
    owner = account and account.shown_name or self.owner.look.label,
    position = { x = self.spot.x, y = self.spot.y, z = self.spot.z },
    yaw = self.yaw,
    plot = { width = plot.width, depth = plot.depth },
    now = dee.now(),
    state = self.state,
  }
  return {
    me = me,
    starts = not self.started,
    handler = event.handler,
    visitor = event.described,
    first = event.first,
    second = event.second,
  }
end

-- Timers

---@param name string
---@param seconds? number nil cancels it
---@param repeats? boolean
---@return boolean has_room
function Creation:set_timer(name, seconds, repeats)
  local count = 0
  for other in pairs(self.timers) do
    count = count + (other ~= name and 1 or 0)
  end
  if seconds and count >= MOST_TIMERS then
    return false
  end
  self.timers[name] = seconds and { due = dee.now() + seconds, every = repeats and seconds or nil }
  self:plot_watch():spread_sensors()
  self:wind()
  return true
end

---Sets the one timer of the engine's that serves all of the script's.
function Creation:wind()
  local due = math.huge
  for _, timer in pairs(self.timers) do
    due = math.min(due, timer.due)
  end
  self.sleeps_on, self.waits_for = nil, nil
  self:cancel("ring")
  if due < math.huge then
    self:after(math.max(0, due - dee.now()), "ring")
  end
end

function Creation:ring()
  local account, now = dee.account(self.owner), dee.now()
  if not self:is_running() then
    return
  elseif account and not account.online and not self:plot_watch():has_visitors() then
    self.sleeps_on = self.plot
    return
  end
  for name, timer in pairs(self.timers) do
    if timer.due <= now and self:post({ handler = "on_timer", first = name }) then
      self.timers[name] = timer.every and { due = now + timer.every, every = timer.every }
    elseif timer.due <= now then
      -- Trying again by the clock would be work that no budget pays for.
      self.waits_for = self.owner:scripts()
      return
    end
  end
  self:wind()
end
