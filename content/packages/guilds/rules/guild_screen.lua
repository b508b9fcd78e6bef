-- The guild's screen, with a tab each for members, the bank, ranks and the ledger.

local PERMISSIONS = require("guilds.guild").PERMISSIONS
local goods = require("items.goods")
local widgets = require("items.widgets")

local WIDTH, COLUMNS = 400, 7

---@param member GuildMember
---@return dee.Widget
local function outside(member)
  local rows = {}
  for guild in pairs(member.guild_invitations) do
    if member:is_invited_to(guild) then
      table.insert(
        rows,
        widgets.entry({
          widgets.caption(dee.text("{name}", { name = guild.title })),
          { button = "Accept", verb = "guild_accept", args = { guild = guild } },
          { button = "Decline", verb = "guild_decline", args = { guild = guild } },
        })
      )
    end
  end
  local price = dee.text("Founding a guild costs {coins}.", { coins = goods.coins(member.guild_price) })
  return {
    column = {
      widgets.list(rows, "No guild has invited you."),
      member.guild_price > 0 and price,
      { input = "title", label = "Name", max_length = 24, verb = "found_guild" },
      { button = "Found a guild", verb = "found_guild" },
    },
    gap = 8,
    width = 320,
    align = "stretch",
  }
end

---@param member GuildMember
---@param guild Guild
---@param other GuildMember
---@return dee.Widget
local function member_row(member, guild, other)
  local rank, is_below = other.guild_rank, other.guild_rank > member.guild_rank
  local promotes = is_below and guild:permits(member, "promote")
  local function move(label, to)
    return { button = label, verb = "guild_promote", args = { member = other, rank = to } }
  end
  return widgets.entry({
    { column = {}, size = 8, radius = 4, background = dee.account(other).online and "good" or "well" },
    widgets.caption(dee.text("{name}", { name = other }), guild.ranks[rank].label),
    promotes and rank == 2 and move("Make leader", 1),
    promotes and rank - 1 > member.guild_rank and move("Promote", rank - 1),
    promotes and rank < #guild.ranks and move("Demote", rank + 1),
    is_below
      and guild:permits(member, "expel")
      and { button = "Expel", verb = "guild_expel", args = { member = other } },
  })
end

---@param member GuildMember
---@param guild Guild
---@return dee.Child[]
local function members(member, guild)
  local rows = {}
  for index, other in ipairs(guild.members) do
    rows[index] = member_row(member, guild, other)
  end
  local function form(name, placeholder, label, verb, max_length)
    local input =
      { input = name, placeholder = placeholder, max_length = max_length, verb = verb, grow = true }
    return { row = { input, { button = label, verb = verb } }, gap = 6 }
  end
  return {
    widgets.list(rows, ""),
    guild:permits(member, "invite") and form("player", "A player's name", "Invite", "guild_invite", 32),
    member:is("FreeTalker") and form("text", "Talk to your guild", "Send", "guild_say", 200),
    { button = "Leave the guild", verb = "guild_leave" },
  }
end

---Pressing an item sends it to the other side, and so does dragging it there.
---@param holder Inventory
---@param arrive string the verb that brings an item here
---@param depart string the verb that sends one away
---@param empty_label string
---@return dee.Widget
local function shelf(holder, arrive, depart, empty_label)
  local slots = {}
  for _, item in ipairs(holder:items()) do
    if holder:is("Guild") or not item:stays_with_holder() then
      local press = { verb = depart, args = { dragged = item } }
      table.insert(slots, widgets.slot(item, { group = "guild", verb = arrive, press = press }))
    end
  end
  repeat
    table.insert(slots, widgets.slot(nil, { group = "guild", verb = arrive, label = empty_label }))
  until #slots % COLUMNS == 0
  return { grid = slots, columns = COLUMNS, gap = 4 }
end

---@param member GuildMember
---@param guild Guild
---@return dee.Child[]
local function bank(member, guild)
  local stock = { coins = goods.coins(guild.coins), used = #guild:items(), places = guild.capacity }
  return {
    dee.text("{coins}. {used} of {places} places used.", stock),
    {
      row = {
        { input = "coins", placeholder = "Coins", max_length = 13, grow = true },
        { button = "Deposit", verb = "guild_deposit_coins" },
        {
          button = "Withdraw",
          verb = "guild_withdraw_coins",
          disabled = not guild:permits(member, "take_coins"),
        },
      },
      gap = 6,
    },
    shelf(guild, "guild_deposit", "guild_withdraw", "The bank"),
    { text = dee.text("You have {coins}.", { coins = goods.coins(member.coins) }), color = "muted" },
    shelf(member, "guild_withdraw", "guild_deposit", "Your bag"),
  }
end

---@param member GuildMember
---@param guild Guild
---@return dee.Child[]
local function ranks(member, guild)
  local rows = {}
  for index = 2, #guild.ranks do
    local rank, switches = guild.ranks[index], {}
    for _, permission in ipairs(PERMISSIONS) do
      local allowed, args = rank[permission.name], { deed = dee.text(permission.label) }
      table.insert(switches, {
        button = allowed and dee.text("{deed}: yes", args) or dee.text("{deed}: no", args),
        background = allowed and "chosen" or "well",
        color = allowed and "text" or "muted",
        text_size = 13,
        disabled = member.guild_rank ~= 1,
        verb = "guild_permit",
        args = { rank = index, permission = permission.name, allowed = not allowed },
      })
    end
    table.insert(rows, { text = rank.label, heading = true })
    table.insert(rows, { row = switches, gap = 4, wrap = true })
  end
  return rows
end

---@param guild Guild
---@return dee.Child[]
local function ledger(guild)
  local lines = {}
  for index, entry in ipairs(guild.ledger) do
    local args = { name = entry.member:exists() and entry.member or dee.text("Someone"), what = entry.what }
    lines[index] = entry.took and dee.text("{name} took {what}.", args)
      or dee.text("{name} gave {what}.", args)
  end
  return { widgets.list(lines, "Nobody has used the bank yet.") }
end

dee.screen("guild", {
  title = function(member)
    return member.guild and dee.text("{name}", { name = member.guild.title }) or "Guild"
  end,
  draw = function(member)
    local guild = member.guild
    if not guild then
      return outside(member)
    end
    return {
      tabs = {
        { title = "Members", column = members(member, guild), gap = 8 },
        { title = "Bank", column = bank(member, guild), gap = 8 },
        { title = "Ranks", column = ranks(member, guild), gap = 6 },
        { title = "Ledger", column = ledger(guild) },
      },
      width = WIDTH,
    }
  end,
})
