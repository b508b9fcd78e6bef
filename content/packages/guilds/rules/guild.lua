-- A guild: its members, what each rank may do, and its bank. Rank 1 is the leader's, and there is always one.

local goods = require("items.goods")

local LEDGER_LINES = 20

local PERMISSIONS = {
  { name = "invite", label = "Invite" },
  { name = "expel", label = "Expel" },
  { name = "promote", label = "Promote" },
  { name = "take_items", label = "Take items" },
  { name = "take_coins", label = "Take coins" },
}

---@class Guild: Purse, Inventory
---@field title string
---@field folded_title string
---@field most_members integer
---@field members GuildMember[] the longest-serving first
---@field ranks table[] each has a `label`, and true for each permission
---@field ledger { member: GuildMember, what: string, took: boolean }[] the latest first
local Guild = dee.class("Guild", {
  mixins = { "Purse", "Inventory" },
  fields = {
    title = { default = "" },
    folded_title = { type = "string", index = true },
    capacity = { default = 30 },
    most_members = { type = "integer", default = 50, min = 1, max = 100 },
    members = { default = {} },
    ranks = { default = {} },
    ledger = { default = {} },
  },
})

dee.entity("guild", { conceptual = "Guild" })

function Guild:on_spawn()
  for key, row in dee.rows(dee.data.guild_ranks) do
    local rank = { label = row.label or tostring(key) }
    for _, permission in ipairs(PERMISSIONS) do
      rank[permission.name] = row[permission.name] == true
    end
    table.insert(self.ranks, rank)
  end
  assert(#self.ranks >= 2, "guild_ranks.csv needs a row for the leader, and at least one more")
end

---The brackets keep it apart from the game's own channels, and from groups.
---@return dee.Channel
function Guild:channel()
  return dee.channel("<" .. self.title .. ">")
end

---@param member dee.Entity
---@param permission string
---@return boolean
function Guild:permits(member, permission)
  return member:exists()
    and member.guild == self
    and (member.guild_rank == 1 or self.ranks[member.guild_rank][permission] == true)
end

---@param member GuildMember
---@param rank? integer the lowest by default
function Guild:enrol(member, rank)
  if member.guild then
    dee.refuse("You are in a guild already.")
  elseif #self.members >= self.most_members then
    dee.refuse("That guild is full.")
  end
  table.insert(self.members, member)
  member.guild, member.guild_rank, member.guild_title = self, rank or #self.ranks, self.title
  member.guild_invitations = {}
  if member.guild_is_team then
    dee.team(member, "guild " .. self.id)
  end
  self:channel():add(member)
  self:channel():publish(dee.text("{name} joins.", { name = member }))
  dee.notify(member, "on_deed", "join_guild", self, 1)
end

---@param member GuildMember
function Guild:strike_off(member)
  for index, listed in ipairs(self.members) do
    if listed == member then
      table.remove(self.members, index)
      break
    end
  end
  self:channel():remove(member)
  member.guild, member.guild_rank, member.guild_title = nil, nil, nil
  if dee.team(member) == "guild " .. self.id then
    dee.team(member, false)
  end
end

---Takes a member out. The highest of the rest, and of those the longest-serving, follows a leader.
---@param member GuildMember
function Guild:dismiss(member)
  self:strike_off(member)
  local heir = self.members[1]
  if not heir then
    return self:destroy()
  end
  for _, other in ipairs(self.members) do
    heir = other.guild_rank < heir.guild_rank and other or heir
  end
  self:channel():publish(dee.text("{name} leaves.", { name = member }))
  if heir.guild_rank ~= 1 then
    self:crown(heir)
  end
end

---@param member GuildMember
function Guild:crown(member)
  member.guild_rank = 1
  self:channel():publish(dee.text("{name} now leads the guild.", { name = member }))
end

---If the rules destroy a guild that has members, its leader gets the bank.
function Guild:on_destroy()
  while self.members[1] do
    local member = self.members[1]
    if member.guild_rank == 1 then
      goods.move_coins(self, member, self.coins)
      goods.empty(self, member)
    end
    self:strike_off(member)
  end
end

---The ledger names members by entity, so it keeps no name of a player who has been erased.
---@param member GuildMember
---@param what string
---@param took boolean
function Guild:note(member, what, took)
  table.insert(self.ledger, 1, { member = member, what = what, took = took })
  self.ledger[LEDGER_LINES + 1] = nil
end

return { PERMISSIONS = PERMISSIONS }
