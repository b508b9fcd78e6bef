-- Shapes built from many primitives. One entity with a compound shape costs less than many with simple ones.

local masonry = {}

local MERLON = 0.9

---Adds a row of battlements along the top of something.
---@param parts dee.Part[]
---@param from dee.Point one end of the row, at its foot
---@param to dee.Point the other end
function masonry.battlements(parts, from, to)
  local start, span = dee.vector(from), dee.vector(to) - from
  local gaps = math.floor(span:length() / (2 * MERLON))
  for index = 0, gaps do
    local at = start + span * (index / gaps) + { 0, MERLON / 2, 0 }
    table.insert(parts, { box = { MERLON, MERLON, MERLON }, at = at })
  end
end

---A wall that can be walked along, with battlements on its +Z side.
---@param length number
---@param height number
---@return dee.Shape
function masonry.wall(length, height)
  local parts = { { box = { length, height, 2.4 } } }
  local edge = length / 2 - MERLON / 2
  masonry.battlements(parts, { -edge, height / 2, 0.85 }, { edge, height / 2, 0.85 })
  return { compound = parts }
end

---A round tower with a wider crown.
---@param radius number
---@param height number
---@return dee.Shape
function masonry.tower(radius, height)
  return {
    compound = {
      { cylinder = { radius, height } },
      { cylinder = { radius + 0.25, 1 }, at = { 0, 0.5 - height / 2, 0 } },
      { cylinder = { radius + 0.4, 1.2 }, at = { 0, height / 2 - 0.55, 0 } },
    },
  }
end

---A cone of ever smaller discs, standing on the entity's position.
---@param radius number
---@param height number
---@param steps integer
---@return dee.Shape
function masonry.cone(radius, height, steps)
  local parts = {}
  for step = 0, steps - 1 do
    local size = { radius * (1 - step / steps), height / steps }
    table.insert(parts, { cylinder = size, at = { 0, (step + 0.5) * height / steps, 0 } })
  end
  return { compound = parts }
end

---Bars for a portcullis.
---@param width integer
---@param height integer
---@return dee.Shape
function masonry.lattice(width, height)
  local parts = {}
  for x = 0.25 - width / 2, width / 2, 0.5 do
    table.insert(parts, { box = { 0.1, height, 0.16 }, at = { x, 0, 0 } })
  end
  for y = 0.5 - height / 2, height / 2, 0.75 do
    table.insert(parts, { box = { width, 0.1, 0.2 }, at = { 0, y, 0 } })
  end
  return { compound = parts }
end

return masonry
