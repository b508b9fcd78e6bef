-- Does what its `orders` field says, in order, and notes the answers to probes.

local PROBES = {}

function PROBES.world(me, x, z)
  return ("%.0f %s %.0f"):format(me:height(x, z), me.sea_level, me.hour)
end

function PROBES.seat(me)
  return ("%s %s %s"):format(me.carrier and me.carrier.type, me.seat, me.driving)
end

function PROBES.modes(me)
  return ("%s %s"):format(me.modes.sprint, me.modes.swim)
end

function PROBES.moving(me)
  return tostring(me.moving)
end

function PROBES.in_sight(me, entity)
  return tostring(me:sees(entity))
end

function PROBES.error(me, method, ...)
  return select(2, pcall(me[method], me, ...))
end

dee.brain("pupil", {
  interval = 0.05,
  think = function(me)
    local orders, done = me.fields.orders or {}, me.memory.done or 0
    for index = done + 1, #orders do
      local call, args = orders[index].call, orders[index].args
      me.memory.done = index
      if call == "roam" then
        me.memory.roam = args
      elseif PROBES[call] then
        me:act(me, "note", { text = tostring(PROBES[call](me, table.unpack(args))) })
      else
        me[call](me, table.unpack(args))
      end
    end
    if me.memory.roam then
      me:wander(table.unpack(me.memory.roam))
    end
  end,
})
