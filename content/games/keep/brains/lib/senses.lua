-- What more than one brain needs to know.

local senses = {}

---@param name string a row of data/places.csv
---@return dee.Vector
function senses.place(name)
  local row = dee.data.places[name]
  return dee.vector(row.x, 1, row.z)
end

---@param me dee.Me
---@param point dee.Point
---@return number
function senses.distance(me, point)
  return (me.position - point):length()
end

---Where it first found itself.
---@param me dee.Me
---@return dee.Vector
function senses.home(me)
  me.memory.home = me.memory.home or me.position
  return me.memory.home
end

---The nearest living fighter of a class in plain sight.
---@param me dee.Me
---@param class string
---@param metres number
---@return dee.Seen?
function senses.foe(me, class, metres)
  for _, other in ipairs(me:nearby(class, metres)) do
    if not other.fields.dead and me:sees(other) then
      return other
    end
  end
end

---Closes in on a foe, and strikes as often as the rules allow.
---@param me dee.Me
---@param foe dee.Seen
function senses.attack(me, foe)
  me:go_to(foe.distance > 1.6 and foe or nil)
  if foe.distance < 2.2 and dee.now() >= (me.memory.next_strike or 0) then
    me.memory.next_strike = dee.now() + 1.2
    me:act(foe, "strike")
  end
end

---Now and then takes a few steps, never far from home.
---@param me dee.Me
---@param metres number
---@param chance number of setting off at each thought
function senses.potter(me, metres, chance)
  local home = senses.home(me)
  if not me.moving and dee.random() < chance then
    me:go_to(home + dee.vector(dee.random() * 2 - 1, 0, dee.random() * 2 - 1) * metres)
  end
end

return senses
