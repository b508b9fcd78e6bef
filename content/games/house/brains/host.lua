-- A bot that plays for `dee bots --brain host`. It keeps the family happy and grants their wishes, and once
-- it tries its hand at a home of its own.

local GARDEN_Z = 14.5
local GARDEN_XS = { 1, 3, 5, 10, 12, 14, 16 }
local SAVINGS = 400 -- what a lot and a first room cost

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
  for _, lot in ipairs(me:nearby("lot")) do
    if not lot.fields.owner then
      return lot
    end
  end
end

---A point on the plot that it is looking after.
---@param me dee.Me
---@param x number
---@param z number
local function at(me, x, z)
  return (me.fields.plot.fields.corner or me.position) + { x, 0, z }
end

-- Looking after the family

---Asks the chosen resident to do something: what no bot has asked yet, or else most likely what they need.
---@param me dee.Me
local function direct(me)
  local resident, best, best_worth = me.fields.chosen, nil, 0
  for _, offer in ipairs(me:offers(20)) do
    local worth = me.band[offer.verb] and 0 or 100
    for need, amount in pairs(offer.offers) do
      worth = worth + amount * (1 - (resident.fields[need] or 50) / 100) * dee.random()
    end
    local is_theirs = offer.entity.fields.plot == me.fields.plot and offer.entity ~= resident
    if
      is_theirs
      and worth > best_worth
      and not (offer.offers.cooking or offer.offers.dining or offer.offers.washing)
    then
      best, best_worth = offer, worth
    end
  end
  if best then
    me.band[best.verb] = true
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
  -- However many bots there are, the family gets one order at a time, and time to carry it out.
  if not resident or dee.now() < (band.next_order or 0) then
    return me:act(me, "household")
  end
  band.next_order = dee.now() + 3
  me:act(resident, "ask_after")
  buy(me, resident.fields.wish)
  local chosen = me.fields.chosen
  if chosen and chosen:exists() and not chosen.doing and not chosen.fields.load then
    direct(me)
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
    return me.fields.plot == me.fields.lot and at_home(me, kind)[1],
      verb,
      verb == "move" and { to = at(me, 4, 3) } or nil
  end
end

---@param verb string
---@param args fun(me: dee.Me): table
local function build(verb, args)
  return function(me)
    return me.fields.plot == me.fields.lot and me, verb, args(me)
  end
end

local STEPS = {
  function(me)
    return me.fields.lot or lot_for_sale(me), me.fields.lot and "look_after" or "claim"
  end,
  build("lay_floor", function(me)
    return { kind = "floorboards", from = at(me, 1, 1), to = at(me, 4, 3) }
  end),
  build("draw_wall", function(me)
    return { from = at(me, 1, 1), to = at(me, 5, 1) }
  end),
  build("cut_doorway", function(me)
    return { at = at(me, 2.5, 1) }
  end),
  build("remove_wall", function(me)
    return { at = at(me, 4.5, 1) }
  end),
  build("furnish", function(me)
    return { kind = "stereo", at = at(me, 1.5, 2.5) }
  end),
  on_own("stereo", "turn"),
  on_own("stereo", "move"),
  on_own("stereo", "ask_to_dance"),
  on_own("stereo", "sell"),
  build("furnish", function(me)
    return { kind = "television", at = at(me, 2, 3.5) }
  end),
  on_own("television", "ask_to_watch"),
  on_own("television", "sell"),
  function(me)
    return me:nearby("family_home")[1], "look_after"
  end,
  function(me)
    return me.fields.lot, "give_up"
  end,
}

dee.brain("host", {
  interval = 1,
  start = "minding",
  states = {
    minding = { think = mind_the_family },
    building = {
      enter = function(me)
        me.memory.step = 0
      end,
      think = function(me)
        if me:dialog() then
          return me:choose("Give it up")
        elseif me:queued() > 0 then
          return
        end
        me.memory.has_built = me.memory.has_built or me.fields.lot ~= nil
        me.memory.step = me.memory.step + 1
        if not STEPS[me.memory.step] then
          return "minding"
        end
        local entity, verb, args = STEPS[me.memory.step](me)
        if entity then
          me:queue(entity, verb, args)
        end
      end,
    },
  },
})
