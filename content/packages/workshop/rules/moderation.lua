-- What a moderator can do about players' objects. As in chat, only those of a lower rank can be judged.

local maker = require("workshop.maker")

local RANKS = { player = 1, moderator = 2, designer = 3, operator = 4 }
local OWNERS_SHOWN = 20

---@class Maker
local Maker = maker.class

---@param self Maker
local function moderates(self)
  return maker.moderates(self), "You are not a moderator."
end

---Refuses unless it outranks the owner, and otherwise logs what it is about to do.
---@param judge Maker
---@param owner dee.Entity
---@param what string
local function begin_judgement(judge, owner, what)
  local account = dee.account(owner)
  if account and RANKS[account.role] >= RANKS[dee.account(judge).role] then
    dee.refuse("You cannot judge someone of your own rank or above.")
  end
  dee.log(("%s: %s of %s"):format(judge.name, what, owner.name))
end

Maker:verb("judge_creation", {
  range = "self",
  hidden = true,
  args = {
    creation = { type = "entity", any = true },
    action = { type = "string", one_of = { "pause", "resume", "remove" } },
  },
  when = moderates,
  run = function(self, _, args)
    local creation = args.creation
    if not creation:is("Creation") then
      dee.refuse("That is not a player's object.")
    end
    local owner, name = creation.owner, { name = creation.title }
    begin_judgement(self, owner, ("%s the object %d"):format(args.action, creation.id))
    if args.action == "remove" then
      creation:tell_owner(dee.text("A moderator has removed {name}.", name))
      return creation:destroy()
    end
    creation.suspended = args.action == "pause"
    creation:restart()
    if creation.suspended then
      creation:tell_owner(dee.text("A moderator has paused {name}.", name))
    end
  end,
})

Maker:verb("judge_maker", {
  range = "self",
  hidden = true,
  args = {
    owner = { type = "entity", any = true },
    action = { type = "string", one_of = { "list", "pause", "resume" } },
  },
  when = moderates,
  run = function(self, _, args)
    local owner = args.owner
    if not owner:is("Maker") then
      dee.refuse("They make no objects.")
    elseif args.action == "list" then
      return dee.open(self, "workshop", owner)
    end
    begin_judgement(self, owner, args.action .. " all the scripts")
    owner.scripts_suspended = args.action == "pause"
    for _, creation in ipairs(owner:creations()) do
      creation:restart()
    end
    if owner.scripts_suspended and dee.account(owner) then
      owner:tell("A moderator has paused all your scripts.")
    end
  end,
})

Maker:verb("costliest_scripts", {
  range = "self",
  menu_label = function(self)
    return maker.moderates(self) and "Costliest scripts" or nil
  end,
  when = moderates,
  run = function(self)
    dee.open(self, "script_owners")
  end,
})

dee.screen("script_owners", {
  title = "Costliest scripts",
  draw = function(avatar)
    if not maker.moderates(avatar) then
      dee.refuse("You are not a moderator.")
    end
    local rows = {}
    for _, cost in ipairs(dee.script_owners()) do
      if #rows < OWNERS_SHOWN and cost.owner:is("Maker") then
        local spent = { n = cost.instructions // 1000, left = math.floor(cost.budget_left * 100) }
        table.insert(rows, {
          row = {
            { text = dee.text("{name}", { name = cost.owner }), grow = true },
            { text = dee.text("{n} thousand instructions, {left}% left", spent), color = "muted" },
            { button = "Objects", verb = "judge_maker", args = { owner = cost.owner, action = "list" } },
          },
          gap = 8,
          align = "center",
        })
      end
    end
    return { column = rows[1] and rows or { "No script has run lately." }, gap = 4, width = 480 }
  end,
})
