-- Overloads the rules on demand, and keeps count so that lost or repeated work shows.

---@class Load: dee.Entity
---@field owed integer Timers that have been set and have not fired.
---@field blobs string[]
---@field slow_until number
---@field latest number The latest time that a handler has seen.
---@field slip string?
local Load = dee.class("Load", {
  fields = {
    owed = { type = "integer", default = 0 },
    blobs = { default = {} },
    slow_until = { default = 0 },
    latest = { default = 0 },
    slip = { type = "string" },
  },
})

local BURST_TIMERS = 200
local BLOBS = 6
local BLOB_BYTES = 100000

---@param instructions integer
local function burn(instructions)
  for _ = 1, instructions do
  end
end

function Load:on_spawn()
  self:every(0.5, "read_clock")
end

function Load:read_clock()
  if dee.now() < self.latest then
    self.slip = self.slip or "time has gone back"
  end
  self.latest = dee.now()
end

--- Sets many slow timers for one instant.
function Load:burst()
  for _ = 1, BURST_TIMERS do
    self.owed = self.owed + 1
    self:after(0.1, "toil")
  end
end

function Load:toil()
  burn(4500)
  self.owed = self.owed - 1
end

--- Sets timers that together write far more than the store's log holds.
function Load:bloat()
  for index = 1, BLOBS do
    self.owed = self.owed + 1
    self:after(0.1, "write", index)
  end
end

---@param index integer
function Load:write(index)
  self.blobs[index] = string.rep(string.char(96 + dee.random(26)), BLOB_BYTES)
  self.owed = self.owed - 1
end

--- Makes the handlers of events and answers slow for a while, so that they wait in the store.
function Load:drag()
  self.slow_until = dee.now() + 2
end

--- What each of those handlers calls.
function Load:dawdle()
  self:read_clock()
  burn(dee.now() < self.slow_until and 100000 or 0)
end

function Load:rest()
  assert(dee.now() >= self.latest, "time has gone back")
  self:cancel("read_clock")
end

function Load:audit()
  assert(not self.slip, self.slip)
  assert(self.owed == 0, self.owed .. " timers never fired, or fired twice")
  for _, blob in ipairs(self.blobs) do
    assert(blob == blob:sub(1, 1):rep(BLOB_BYTES), "a large value is torn")
  end
end

dee.entity("load", { conceptual = "Load" })
