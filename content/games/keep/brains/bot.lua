-- A bot that plays the whole game: `dee bots --brain bot`. It does the tutorial, and then goes round
-- the errands from a random one, so that a crowd of bots spreads over the valley.

local senses = require("lib.senses")
local sociable = require("friends.sociable")
local steps = require("lib.steps")

local use, own, held, press = steps.use, steps.own, steps.held, steps.press
local walk, wait, emote, other_bot = steps.walk, steps.wait, steps.emote, steps.other_bot

-- A step that takes longer than this has gone wrong, and is given up.
local PATIENCE_S = 45

---@param kind string
---@param others? table further arguments
---@return fun(me: dee.Me): table?
local function my(kind, others)
  return function(me)
    local args = { item = me:held(kind)[1] }
    for name, value in pairs(others or {}) do
      args[name] = value
    end
    return args.item and args
  end
end

---@param me dee.Me
local function is_trading(me)
  return ((me:panel() or {}).title or ""):find("^Trade")
end

local TUTORIAL = {
  use("wren", "talk"),
  use("chest", "open"),
  own("inventory"),
  held("sword", "equip"),
  steps.close("inventory_grid"),
  use("pedlar", "browse"),
  use("pedlar", "buy", { kind = "potion" }),
  own("logbook"),
}

local DRILL = {
  use("wren", "talk"),
  walk({ -4, 1, 28 }),
  own("swing"),
  wait(1),
  own("swing"),
  wait(1),
  own("swing"),
  use("cannon", "fire"),
  emote("cheer"),
  walk({ -13, 1, 43 }),
  use("champion", "challenge"),
  use("campfire", "dance"),
}

local MARKET = {
  use("signpost", "read"),
  use("isolde", "talk"),
  walk(senses.place("stones") - { 3, 0, 0 }),
  use("glowcap", "take"),
  held("glowcap", "drop"),
  use("glowcap", "take"),
  use("glowcap", "take"),
  use("herb_stall", "sell", my("glowcap")),
  use("swap_barrel", "search"),
  use("swap_barrel", "deposit", my("glowcap")),
  press("withdraw"),
  use("notice_board", "read"),
  use("auction_stall", "list_lot", my("glowcap", { price = 5, minutes = 2 })),
  use("well", "draw_water"),
}

local FARM = {
  use("maud", "talk"),
  use("sheep", "pet"),
  use("crops", "weed"),
  walk(senses.place("wood")),
  wait(8),
  walk(senses.place("square") + { -4, 0, 0 }),
  use("maud", "talk"),
  use("armoury", "buy", { kind = "helmet" }),
  held("helmet", "equip"),
  held("sword", "unequip"),
  held("sword", "equip"),
  held("six_shooter", "equip"),
}

local COMPANY = {
  use("inn", "enter"),
  wait(2),
  use("barnaby", "talk"),
  own("say", { text = "Good evening, all!" }),
  wait(15, other_bot),
  sociable.think,
  walk({ 7, 1, 9 }),
  use("table", "toast"),
  use(other_bot, "trade"),
  wait(3, is_trading),
  own("offer", my("potion")),
  press("retract"),
  own("offer_coins", { coins = 1 }),
  press("agree"),
  own("end_trade"),
  use("inn_door", "enter"),
}

local CHATTER = {
  walk(senses.place("square") + { 3, 0, 3 }),
  emote("wave"),
  own("join_group", { group = "bots" }),
  own("tell_group", { text = "Who is for the crypt?" }),
  own("leave_group"),
  sociable.think,
}

local CASTLE = {
  walk(senses.place("mill") + { 5, 0, 0 }),
  use("winch", "pull"),
  walk(senses.place("stones") - { 3, 0, 0 }),
  use("winch", "pull"),
  walk(senses.place("gate") + { 0, 0, 4 }),
  walk(senses.place("courtyard")),
  use("latch", "pull"),
  use("moon_door", "read_hours"),
  walk({ 0, 1, -52 }),
  use("crypt", "enter"),
  wait(2),
  walk({ 8, 1, 45 }),
  use("chest", "open"),
  walk({ 28, 1, 23 }),
  use("crypt_door", "open"),
  use("crypt_door", "shut"),
  use("crypt_door", "lock"),
  use("crypt_door", "open"),
  wait(2),
  walk({ 28, 1, 14 }),
  walk({ 25, 1, 6 }),
  use("chest", "open"),
  held("crown", "equip"),
}

local ERRANDS = { DRILL, COMPANY, MARKET, CHATTER, FARM, CASTLE }

---@param me dee.Me
---@param errand Step[]
local function begin(me, errand)
  me:interrupt()
  me.memory.errand, me.memory.step, me.memory.since = errand, 1, nil
end

---@param me dee.Me
local function begin_next(me)
  local memory = me.memory
  -- The valley's errands start in the valley, and outside the castle's walls.
  if me.world ~= "main" or me.position.z < senses.place("gate").z then
    return begin(me, { own("go_home"), wait(1) })
  end
  memory.turn = (memory.turn or dee.random(#ERRANDS)) % #ERRANDS + 1
  begin(me, ERRANDS[memory.turn])
end

---@param me dee.Me
local function take_step(me)
  local memory = me.memory
  local first = not memory.since
  memory.since = memory.since or dee.now()
  if memory.errand[memory.step](me, first) or dee.now() > memory.since + PATIENCE_S then
    me:interrupt()
    memory.step, memory.since = memory.step + 1, nil
  end
  if memory.step > #memory.errand then
    begin_next(me)
  end
end

dee.brain("bot", {
  think = function(me)
    if not me.memory.errand then
      begin(me, TUTORIAL)
    elseif me.fields.dead then
      begin(me, { wait(1) })
    elseif me:dialog() then
      me:choose(1)
    elseif me.fields.battle then
      if dee.now() >= (me.memory.next_move or 0) then
        me.memory.next_move = dee.now() + 3
        me:act(me, "battle_move", { move = "attack" })
      end
    elseif me.fields.ammo:find("^0") then
      if not me.busy then
        me:act(me, "reload")
      end
    elseif steps.fight(me) then
      me.memory.since = nil
    else
      take_step(me)
    end
  end,
})
