-- A player's side of a guild: founding, joining, ranks, the bank and chat. Every verb is on the player's own
-- avatar, and is checked when it is used, whatever a screen offered earlier.

local PERMISSIONS = require("guilds.guild").PERMISSIONS
local filter = require("chat.filter")
local goods = require("items.goods")
local talker = require("chat.talker")

local MOST_INVITATIONS = 5
local INVITATION_S = 24 * 60 * 60
local ANY = { type = "entity", any = true }
local COINS = { coins = { type = "integer", min = 1, max = goods.MOST_COINS } }

---@class GuildMember: Carrier, Talker
---@field guild Guild?
---@field guild_rank integer? 1 is the leader's
---@field guild_title string?
---@field guild_invitations table<Guild, { from: GuildMember, lapses: number }>
---@field guild_price integer what founding one costs
---@field guild_type string
---@field guild_is_team boolean
local GuildMember = dee.class("GuildMember", {
  mixins = { "Carrier", "Talker" },
  fields = {
    guild = { type = "entity", see = "owner" },
    guild_rank = { type = "integer", min = 1 },
    guild_title = { type = "string", see = "all" },
    guild_invitations = { default = {} },
    guild_price = { type = "integer", default = 0, min = 0 },
    guild_type = { default = "guild" },
    guild_is_team = { default = true },
  },
})

function GuildMember:on_destroy()
  if self.guild then
    self.guild:dismiss(self)
  end
end

---@return boolean
---@return string? reason
function GuildMember:may_use_guild_bank()
  return true
end

---An invitation holds only while whoever sent it could send it again.
---@param guild dee.Entity
---@return boolean
function GuildMember:is_invited_to(guild)
  local invitation = self.guild_invitations[guild]
  return invitation ~= nil
    and dee.now() < invitation.lapses
    and guild:exists()
    and guild:permits(invitation.from, "invite")
end

---@param other dee.Entity?
function GuildMember:invite_to_guild(other)
  if not (other and other:is("GuildMember")) then
    return dee.refuse("Nobody has that name.")
  end
  ---@cast other GuildMember
  local guild, open = assert(self.guild), 0
  for inviting in pairs(other.guild_invitations) do
    if other:is_invited_to(inviting) then
      open = open + 1
    else
      other.guild_invitations[inviting] = nil
    end
  end
  local allowed, why_not = self:spend_line()
  if not allowed then
    dee.refuse(why_not --[[@as string]])
  elseif other.guild then
    dee.refuse("They are in a guild already.")
  elseif other.guild_invitations[guild] or open >= MOST_INVITATIONS then
    dee.refuse("They have been invited already.")
  end
  other.guild_invitations[guild] = { from = self, lapses = dee.now() + INVITATION_S }
  other:tell(
    dee.text("{name} invites you to {guild}. Answer under Guild.", { name = self, guild = guild.title })
  )
  self:tell(dee.text("You have invited {name}.", { name = other }))
end

---@param name string
---@param when? fun(member: GuildMember): any, string?
---@param args table<string, dee.Argument>?
---@param run fun(member: GuildMember, args: table, guild: Guild)
local function own_verb(name, when, args, run)
  GuildMember:verb(name, {
    range = "self",
    hidden = true,
    args = args,
    when = when,
    run = function(self, _, given)
      run(self, given, self.guild)
    end,
  })
end

---@param permission? string without one, any member may
---@param at_bank? boolean
---@return fun(member: GuildMember): any, string?
local function needs(permission, at_bank)
  return function(member)
    if not member.guild then
      return false, "You are in no guild."
    elseif permission and not member.guild:permits(member, permission) then
      return false, "Your rank does not allow that."
    elseif at_bank then
      return member:may_use_guild_bank()
    end
    return true
  end
end

GuildMember:verb("guild", {
  range = "self",
  key = "U",
  run = function(self)
    dee.open(self, "guild")
  end,
})

-- Coming and going

own_verb("found_guild", nil, { title = { type = "string", max_length = 24 } }, function(self, args)
  local words, folded = {}, {}
  for index, word in ipairs(dee.words(args.title)) do
    words[index], folded[index] = args.title:sub(word.first, word.last), word.folded
  end
  local title, key = table.concat(words, " "), table.concat(folded)
  if utf8.len(key) < 3 or self:utter("guild name", title) ~= title or filter.clean(key) ~= key then
    dee.refuse("A guild's name is three or more letters, in polite words.")
  elseif dee.where("Guild", "folded_title", key)[1] then
    dee.refuse("That name is taken.")
  end
  self:pay(self.guild_price)
  -- Not in the founder's world, which may be an instance that ends.
  dee
    .spawn(self.guild_type, { world = "main", fields = { title = title, folded_title = key } })
    :enrol(self, 1)
end)

own_verb(
  "guild_invite",
  needs("invite"),
  { player = { type = "string", max_length = 32 } },
  function(self, args)
    self:invite_to_guild(dee.player(args.player))
  end
)

GuildMember:verb("recruit", {
  label = "Invite to your guild",
  range = 15,
  when = function(self, actor)
    return not self.guild and actor:is("GuildMember") and (needs("invite")(actor))
  end,
  run = function(self, actor)
    actor:invite_to_guild(self)
  end,
})

own_verb("guild_accept", nil, { guild = ANY }, function(self, args)
  if not self:is_invited_to(args.guild) then
    dee.refuse("That invitation no longer holds.")
  end
  args.guild:enrol(self)
end)

own_verb("guild_decline", nil, { guild = ANY }, function(self, args)
  self.guild_invitations[args.guild] = nil
end)

own_verb("guild_leave", needs(), nil, function(self, _, guild)
  if #guild.members == 1 then
    -- Handing the items over instead would let a guild of one overfill its founder's bag.
    if guild:items()[1] then
      dee.refuse("Empty the bank first.")
    end
    goods.move_coins(guild, self, guild.coins)
  end
  guild:dismiss(self)
end)

-- Ranks

---@param member GuildMember
---@param other dee.Entity whatever a client named
local function require_below(member, other)
  if not (other:exists() and other:is("GuildMember") and other.guild == member.guild) then
    dee.refuse("They are not in your guild.")
  elseif other.guild_rank <= member.guild_rank then
    dee.refuse("Your rank does not allow that.")
  end
end

own_verb("guild_expel", needs("expel"), { member = ANY }, function(self, args, guild)
  require_below(self, args.member)
  guild:dismiss(args.member)
  args.member:tell(dee.text("You have been expelled from {guild}.", { guild = guild.title }))
end)

local RANK = { type = "integer", min = 1 }

own_verb("guild_promote", needs("promote"), { member = ANY, rank = RANK }, function(self, args, guild)
  require_below(self, args.member)
  if args.rank == 1 and self.guild_rank == 1 then
    self.guild_rank = 2
    return guild:crown(args.member)
  elseif args.rank <= self.guild_rank or args.rank > #guild.ranks then
    dee.refuse("Your rank does not allow that.")
  end
  for _, permission in ipairs(PERMISSIONS) do
    -- Or an officer could reach the coins through a second account.
    local is_gained = guild.ranks[args.rank][permission.name]
      and not guild:permits(args.member, permission.name)
    if is_gained and not guild:permits(self, permission.name) then
      dee.refuse("Your rank does not allow that.")
    end
  end
  args.member.guild_rank = args.rank
end)

local PERMISSION_NAMES = {}
for index, permission in ipairs(PERMISSIONS) do
  PERMISSION_NAMES[index] = permission.name
end

own_verb("guild_permit", needs("lead"), {
  rank = { type = "integer", min = 2 },
  permission = { type = "string", one_of = PERMISSION_NAMES },
  allowed = { type = "boolean" },
}, function(_, args, guild)
  if not guild.ranks[args.rank] then
    dee.refuse("There is no such rank.")
  end
  guild.ranks[args.rank][args.permission] = args.allowed
end)

-- The bank

own_verb("guild_deposit_coins", needs(nil, true), COINS, function(self, args, guild)
  goods.move_coins(self, guild, args.coins)
  guild:note(self, goods.coins(args.coins), false)
end)

own_verb("guild_withdraw_coins", needs("take_coins", true), COINS, function(self, args, guild)
  if args.coins > guild.coins then
    dee.refuse("The bank does not have so much.")
  end
  goods.move_coins(guild, self, args.coins)
  guild:note(self, goods.coins(args.coins), true)
end)

own_verb("guild_deposit", needs(nil, true), { dragged = ANY }, function(self, args, guild)
  local item = self:part_with(args.dragged)
  goods.require_empty(item)
  guild:note(self, item:shown_title(), false)
  guild:stow(item)
end)

own_verb("guild_withdraw", needs("take_items", true), { dragged = ANY }, function(self, args, guild)
  local item = guild:part_with(args.dragged)
  guild:note(self, item:shown_title(), true)
  self:stow(item)
end)

-- Chat

GuildMember:verb("guild_say", {
  label = "Talk to your guild",
  range = "self",
  args = { text = { type = "string", max_length = talker.MOST_CHARACTERS } },
  when = function(self)
    return self.guild ~= nil and self:is("FreeTalker")
  end,
  run = function(self, _, args)
    local channel = self.guild:channel()
    channel:publish(self:utter(channel.name, args.text), self)
  end,
})
