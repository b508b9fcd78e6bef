-- A player who makes objects, with the quotas that all of them share.

local allowance = require("workshop.allowance")

local MOST_CO_BUILDERS = 20
local SHAPES = { "box", "ball", "post", "cabinet", "door" }

local maker = { MOST_SOURCE_CHARACTERS = 4096, SHAPES = SHAPES }

---@class Maker: Builder
---@field max_creations integer
---@field max_script_state_bytes integer
---@field script_state_bytes integer
---@field scripts_suspended boolean by a moderator
---@field co_builders table<dee.Entity, true>
---@field script_queue ScriptQueue?
---@field plot_visited PlotWatch?
local Maker = dee.class("Maker", {
  mixins = { "Builder" },
  fields = allowance.with_fields({
    max_creations = { type = "integer", default = 100, min = 0, max = 500 },
    max_script_state_bytes = { type = "integer", default = 131072, min = 0 },
    script_state_bytes = { type = "integer", default = 0 },
    scripts_suspended = { default = false },
    co_builders = { default = {} },
    script_queue = { type = "entity" },
    plot_visited = { type = "entity" },
  }),
})
maker.class = Maker

---@param actor dee.Entity
---@return boolean
function maker.moderates(actor)
  local account = dee.account(actor)
  return account ~= nil and account.role ~= "player"
end

---Refuses a name that would show as nothing, and logs any other for the moderators.
---@param author dee.Entity
---@param name string
---@return string
function maker.checked_name(author, name)
  local account = dee.account(author)
  if not dee.fold(dee.one_line(name)):find("%S") then
    dee.refuse("Give it a name.")
  elseif account then
    account:log_chat("object name", name)
  end
  return name
end

---@return Plot? plot where its objects may be put
function Maker:creation_site()
  return self:building_site()
end

---@return Creation[]
function Maker:creations()
  return dee.where("Creation", "owner", self)
end

---@param title string
---@return string address what its objects of that name are found by
function Maker:address_of(title)
  return ("%d %s"):format(self.id, title)
end

---@return ScriptQueue
function Maker:scripts()
  if not (self.script_queue and self.script_queue:exists()) then
    local options = { world = dee.world("main"), fields = { owner = self } }
    self.script_queue = dee.spawn("script_queue", options) --[[@as ScriptQueue]]
  end
  return self.script_queue
end

function Maker:require_room_for_creation()
  if #self:creations() >= self.max_creations then
    dee.refuse(dee.text("You have reached your quota of {n} objects.", { n = self.max_creations }))
  end
end

---@param kind string an entity type of the class Creation
---@param title string
---@return Creation creation in its hands
function Maker:make_creation(kind, title)
  self:require_room_for_creation()
  local creation = dee.spawn(kind, { holder = self, fields = { owner = self } }) --[[@as Creation]]
  creation:rename(title)
  return creation
end

function Maker:on_join()
  for _, creation in ipairs(self:creations()) do
    if creation.sleeps_on then
      creation:wind()
    end
  end
end

---@param line string what it has said aloud, filtered
function Maker:on_say(line)
  if self.plot_visited and self.plot_visited:exists() then
    self.plot_visited:tell_scripts("hears_on", "on_hear", self, line)
  end
end

function Maker:on_destroy()
  for _, creation in ipairs(self:creations()) do
    creation:destroy()
  end
  if self.script_queue and self.script_queue:exists() then
    self.script_queue:destroy()
  end
end

Maker:verb("create", {
  range = "self",
  hidden = true,
  args = {
    name = { type = "string", max_length = 32 },
    at = { type = "vector" },
    shape = { default = "box", one_of = SHAPES },
  },
  when = function(self)
    return self:creation_site() ~= nil, "You have no plot."
  end,
  run = function(self, _, args)
    local kind = args.shape == "box" and "creation" or "creation_" .. args.shape
    local creation = self:make_creation(kind, maker.checked_name(self, args.name))
    creation:stand_on(self:creation_site(), args.at)
    dee.notify(self, "on_deed", "create", creation, 1)
  end,
})

Maker:verb("workshop", {
  range = "self",
  run = function(self)
    dee.open(self, "workshop", self)
  end,
})

Maker:verb("co_build", {
  range = "self",
  hidden = true,
  args = { player = { type = "string", max_length = 32 }, allowed = { default = true } },
  run = function(self, _, args)
    local other, count = dee.player(args.player), 0
    for friend in pairs(self.co_builders) do
      self.co_builders[friend] = friend:exists() or nil
      count = count + 1
    end
    if not other or other == self then
      return dee.refuse("Nobody else has that name.")
    elseif args.allowed and count >= MOST_CO_BUILDERS then
      dee.refuse("You have as many co-builders as you may.")
    end
    self.co_builders[other] = args.allowed or nil
  end,
})

return maker
