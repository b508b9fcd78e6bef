-- The verbs that use, program, restyle, move and remove a creation.

local maker = require("workshop.maker")

---@class Creation
local Creation = require("workshop.creation")

local MOST_OPTIONS = 4
local OPTIONAL_COLOR = { default = "", max_length = 7 }

---Declares a verb that works from any distance, and that only those who may use it find in their menus.
---@param name string
---@param verb dee.Verb with a `when` and a `label`
local function private_verb(name, verb)
  local when, label = assert(verb.when), verb.label
  verb.range = "any"
  verb.menu_label = function(self, actor)
    return when(self, actor) and label or nil
  end
  Creation:verb(name, verb)
end

---@param self Creation
---@param actor dee.Entity
local function may_change(self, actor)
  return self:allows(actor, "change"), "It is not yours."
end

---@param self Creation
---@param actor dee.Entity
local function may_use(self, actor)
  return self:allows(actor, "use"), "Its owner does not let you use it."
end

---@param actor dee.Entity
---@param option? string
function Creation:use(actor, option)
  if self:is_running() and not self:post_visit("on_use", actor, option) then
    dee.refuse("It is busy.")
  elseif not self:is_running() then
    actor:tell(self.source == "" and "Nothing happens." or "Its script is paused.")
  end
end

Creation:verb("use", {
  when = may_use,
  run = function(self, actor)
    self:use(actor)
  end,
})

for index = 1, MOST_OPTIONS do
  Creation:verb("option_" .. index, {
    menu_label = function(self)
      return self.options[index]
    end,
    when = function(self, actor)
      if not self.options[index] then
        return false, "It does not offer that."
      end
      return may_use(self, actor)
    end,
    run = function(self, actor)
      self:use(actor, self.options[index])
    end,
  })
end

---@param player dee.Entity
---@param choice string
---@param question string
function Creation:hear_choice(player, choice, question)
  if self:is_running() and not self:post_visit("on_answer", player, choice, question) then
    dee.refuse("It is busy.")
  end
end

Creation:verb("about", {
  range = 30,
  through = true,
  run = function(self, actor)
    dee.open(actor, "creation", self)
  end,
})

private_verb("edit", {
  label = "Edit",
  when = function(self, actor)
    local is_allowed = self:allows(actor, "change") or self:allows(actor, "read") or maker.moderates(actor)
    return is_allowed, "It is not yours."
  end,
  run = function(self, actor)
    dee.open(actor, "creation_editor", self)
  end,
})

Creation:verb("program", {
  range = "any",
  hidden = true,
  args = { source = { type = "string", max_length = maker.MOST_SOURCE_CHARACTERS } },
  when = function(self, actor)
    if self:allows(actor, "change") and (self.suspended or self.owner.scripts_suspended) then
      return false, "A moderator has paused it."
    end
    return may_change(self, actor)
  end,
  run = function(self, _, args)
    local compiles, reason, line = dee.check_script(args.source)
    if not compiles then
      ---@cast reason string
      dee.refuse(line and dee.text("line {line}: {reason}", { line = line, reason = reason }) or reason)
    end
    if args.source ~= self.source then
      self.sealed, self.bought, self.follows = false, false, nil
    end
    self:install(args.source)
  end,
})

Creation:verb("restart", {
  range = "any",
  hidden = true,
  when = may_change,
  run = function(self)
    self.paused = nil
    self:restart()
  end,
})

private_verb("restyle", {
  label = "Restyle",
  args = { name = { default = "", max_length = 32 }, color = OPTIONAL_COLOR, light = OPTIONAL_COLOR },
  when = may_change,
  run = function(self, actor, args)
    local function given(text)
      return text ~= "" and text or nil
    end
    if given(args.name) and args.name ~= self.title then
      self:rename(maker.checked_name(actor, args.name))
    end
    self:restyle({ color = given(args.color), light = given(args.light) })
  end,
})

private_verb("place", {
  label = "Place",
  args = { at = { type = "vector" } },
  when = function(self, actor)
    if not self.plot then
      return actor == self.owner and self.owner:creation_site() ~= nil, "You have no plot."
    end
    return may_change(self, actor)
  end,
  run = function(self, _, args)
    self:stand_on(self.plot or self.owner:creation_site(), args.at)
  end,
})

private_verb("turn", {
  label = "Turn",
  when = function(self, actor)
    return self.plot ~= nil and self:allows(actor, "change"), "It is not yours."
  end,
  run = function(self)
    local yaw = (self.yaw + 90) % 360
    self:shift(self:fit(self.plot, self.spot, yaw) or dee.refuse("That is outside the plot."), yaw)
  end,
})

private_verb("pick_up", {
  label = "Pick up",
  when = function(self, actor)
    return self.plot ~= nil and (actor == self.owner or actor == self.plot.owner), "It is not yours."
  end,
  run = function(self, actor)
    self:return_to_owner()
    if actor ~= self.owner then
      self:tell_owner(
        dee.text("{name} has sent {object} back to you.", { name = actor, object = self.title })
      )
    end
  end,
})

private_verb("remove", {
  label = "Remove",
  when = may_change,
  run = function(self)
    self:destroy()
  end,
})
