-- Typed speech: aloud, and in groups.

local filter = require("chat.filter")
local talker = require("chat.talker")

local MOST_MEMBERS = 100
local TEXT = { text = { type = "string", max_length = talker.MOST_CHARACTERS } }

---@class FreeTalker: Talker
---@field group string? the name of its channel
local FreeTalker = dee.class("FreeTalker", {
  mixins = { "Talker" },
  fields = { group = { type = "string", see = "owner" } },
})

function FreeTalker:leave_group()
  if self.group then
    local channel = dee.channel(self.group)
    channel:publish(dee.text("{name} leaves.", { name = self }))
    channel:remove(self)
    self.group = nil
  end
end

FreeTalker.on_destroy = FreeTalker.leave_group

local function in_group(self)
  return self.group ~= nil, "You are in no group."
end

FreeTalker:verb("say", {
  range = "self",
  key = "Enter",
  args = TEXT,
  run = function(self, _, args)
    local line = self:utter("say", args.text)
    self.look:say(line)
    dee.notify(self, "on_say", line)
  end,
})

FreeTalker:verb("join_group", {
  label = "Join a group",
  range = "self",
  cooldown = 2,
  args = { group = { type = "string", max_length = 20 } },
  run = function(self, _, args)
    if not args.group:find("^%w+$") or filter.clean(args.group) ~= args.group then
      dee.refuse("A group's name is one polite word of plain letters and digits.")
    end
    -- The mark keeps players out of the game's own channels.
    local channel = dee.channel("#" .. args.group:lower())
    if channel.name == self.group then
      return
    end
    -- The group is told, so joining counts as talking.
    local allowed, why_not = self:spend_line()
    if not allowed then
      dee.refuse(why_not)
    elseif #channel:members() >= MOST_MEMBERS then
      dee.refuse("That group is full.")
    end
    self:leave_group()
    self.group = channel.name
    channel:add(self)
    channel:publish(dee.text("{name} joins.", { name = self }))
  end,
})

FreeTalker:verb("tell_group", {
  label = "Talk to your group",
  range = "self",
  key = "Y",
  args = TEXT,
  when = in_group,
  run = function(self, _, args)
    dee.channel(self.group):publish(self:utter(self.group, args.text), self)
  end,
})

FreeTalker:verb("leave_group", {
  label = "Leave your group",
  range = "self",
  when = in_group,
  run = FreeTalker.leave_group,
})
