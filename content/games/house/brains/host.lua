-- A bot that plays for `dee bots --brain host`. It keeps the family happy and grants their wishes, and once
-- it tries its hand at a home of its own.

local GARDEN_Z = 14.5
local GARDEN_XS = { 1, 3, 5, 10, 12, 14, 16 }
local NOVELTY = 1000
local SAVINGS = 550 -- what a lot and a first room cost

---@param list any[]
local function any_of(list)
  return list[1] and list[dee.random(#list)]
end

---@param me dee.Me
---@param kind string
---@return dee.Seen[] those on the plot that it is looking after
local function at_home(me, kind)
  local found = {}
  for _, thing in ipairs(me:nearby(kind)) do
    found[#found + 1] = thing.fields.plot == me.fields.plot and thing or nil
  end
  return found
end

---@param me dee.Me
---@return dee.Seen?
local function lot_for_sale(me)
  local lots = {}
  for _, lot in ipairs(me:nearby("lot")) do
    lots[#lots + 1] = not lot.fields.owner and lot or nil
  end
  return any_of(lots)
end

---A point on the plot that it is looking after.
---@param me dee.Me
---@param x number
---@param z number
local function at(me, x, z)
  return (me.fields.plot.fields.corner or me.position) + { x, 0, z }
end

-- Looking after the family

---What an offer would do for a resident. It is nothing for one that a player cannot ask for.
---@param offer dee.Offer
---@param resident dee.Seen
---@return number
local function worth_of(offer, resident)
  local worth = offer.offers.chores or 0
  for need in pairs(dee.data.needs) do
    worth = worth + (offer.offers[need] or 0) * (1.01 - resident.fields[need] / 100)
  end
  return offer.entity ~= resident and offer.entity.fields.plot == resident.fields.plot and worth or 0
end

---Asks for something that no bot has tried yet or else, of a resident who is idle, for what they need.
---@param me dee.Me
---@param resident dee.Seen
local function direct(me, resident)
  local best, best_worth = nil, (resident.doing or resident.fields.load) and NOVELTY / 2 or 10
  for _, offer in ipairs(me:offers(30)) do
    local worth = worth_of(offer, resident)
    if worth > 0 and not me.band["ask_to_" .. offer.verb] then
      worth = NOVELTY * (1 + dee.random())
    end
    if worth > best_worth then
      best, best_worth = offer, worth
    end
  end
  if best then
    me:act(best.entity, "ask_to_" .. best.verb)
  end
end

---Bots furnish only the garden, where they can block no doorway.
---@param me dee.Me
---@param kind string?
local function buy(me, kind)
  if kind then
    me:act(me, "build")
    me:act(me, "furnish", { kind = kind, at = at(me, any_of(GARDEN_XS), GARDEN_Z) })
  end
end

---@param me dee.Me
local function mind_the_family(me)
  local resident, band = any_of(at_home(me, "resident")), me.band --[[@as table]]
  if me.fields.lot or (not me.memory.has_built and me.fields.coins >= SAVINGS and lot_for_sale(me)) then
    return "building"
  end
  me:wander(6)
  if dee.random() < 0.1 then
    me:act(me, "household")
  end
  -- However many bots there are, the family gets one order at a time, and time to carry it out.
  if not resident or dee.now() < (band.next_order or 0) then
    return
  end
  band.next_order = dee.now() + 3
  me:act(resident, "ask_after")
  buy(me, resident.fields.wish)
  local chosen = me.fields.chosen
  if chosen and chosen:exists() then
    direct(me, chosen)
  end
  if dee.random() < 0.5 then
    me:act(me, "next_resident")
  else
    me:act(resident, "choose")
  end
end

-- A home of its own: each step gives an entity, a verb and its arguments.

---@param kind string
---@param verb string
local function on_own(kind, verb)
  return function(me)
    return at_home(me, kind)[1], verb, verb == "move" and { to = at(me, 4, 3) } or nil
  end
end

---Builds with a verb that takes one point or two.
---@param verb string
---@param args table whose points are each an x and a z
local function build(verb, args)
  return function(me)
    local given = {}
    for name, value in pairs(args) do
      given[name] = type(value) == "table" and at(me, value[1], value[2]) or value
    end
    return me, verb, given
  end
end

---@param kind string
---@param verb string
local function on_fitting(kind, verb)
  return function(me)
    for _, thing in ipairs(me:nearby(kind)) do
      if (thing.position - at(me, 3, 2)):length() < 3 then
        return thing, verb
      end
    end
  end
end

local STEPS = {
  function(me)
    return me.fields.lot or lot_for_sale(me), me.fields.lot and "look_after" or "claim"
  end,
  build("preview_span", { tool = "draw_wall", from = { 1, 1 }, to = { 5, 1 } }),
  build("draw_wall", { from = { 1, 1 }, to = { 5, 1 } }),
  build("lay_floor", { kind = "floorboards", from = { 1, 1 }, to = { 4, 3 } }),
  build("cut_doorway", { at = { 2.5, 1 } }),
  build("fit_in_wall", { kind = "door", at = { 2.5, 1 } }),
  on_fitting("door", "lock"),
  on_fitting("door", "unlock"),
  on_fitting("door", "take_out"),
  build("cut_doorway", { at = { 3.5, 1 } }),
  build("wall_up", { at = { 3.5, 1 } }),
  build("remove_wall", { at = { 4.5, 1 } }),
  build("preview_at", { tool = "furnish", kind = "stereo", at = { 1.5, 2.5 } }),
  build("end_preview", {}),
  build("furnish", { kind = "stereo", at = { 1.5, 2.5 } }),
  on_own("stereo", "turn"),
  on_own("stereo", "move"),
  on_own("stereo", "ask_to_dance"),
  on_own("stereo", "sell"),
  build("furnish", { kind = "television", at = { 2, 3.5 } }),
  on_own("television", "ask_to_watch"),
  on_own("television", "sell"),
  build("draw_wall", { from = { 1, 1 }, to = { 1, 2 } }),
  build("draw_wall", { from = { 2, 1 }, to = { 2, 2 } }),
  build("draw_wall", { from = { 1, 2 }, to = { 2, 2 } }),
  build("put_roof", { kind = "roof", at = { 1.5, 1.5 } }),
  build("remove_roof", { at = { 1.5, 1.5 } }),
  build("remove_floor", { from = { 4, 3 }, to = { 4, 3 } }),
  build("choose_storey", { storey = 0 }),
  function(me)
    return me:nearby("family_home")[1], "look_after"
  end,
  function(me)
    return me.fields.lot, "give_up"
  end,
}

---@param me dee.Me
local function build_a_home(me)
  if me:dialog() then
    return me:choose("Give it up")
  elseif me:queued() > 0 then
    return
  end
  local step = me.memory.step + 1
  if not STEPS[step] or (step > 1 and not me.fields.lot) then
    return "minding"
  end
  me.memory.step, me.memory.has_built = step, me.fields.lot ~= nil
  local entity, verb, args = STEPS[step](me)
  if entity then
    me:queue(entity, verb, args)
  end
end

dee.brain("host", {
  interval = 1,
  on_reply = function(me, reply)
    me.band[reply.verb] = me.band[reply.verb] or reply.ok
    if me.state == "building" and reply.reason == "It is in use." then
      me.memory.step = me.memory.step - 1
    end
  end,
  start = "minding",
  states = {
    minding = { think = mind_the_family },
    building = {
      enter = function(me)
        me.memory.step = 0
      end,
      think = build_a_home,
    },
  },
})
