-- Vectors: lists of three floats, with named components and arithmetic. Any `{ x, y, z }` may be the other
-- operand.

local engine = ...
local setmetatable = engine.setmetatable
local error, format, sqrt, tostring, type = error, string.format, math.sqrt, tostring, type

local AXES = { x = 1, y = 2, z = 3 }
local methods, meta = {}, { __name = "vector", __metatable = "vector" }

local function new(x, y, z)
  return setmetatable({ x + 0.0, y + 0.0, z + 0.0 }, meta)
end

local function components(v)
  if type(v) == "table" then
    local x, y, z = v[1], v[2], v[3]
    if type(x) == "number" and type(y) == "number" and type(z) == "number" then
      return x, y, z
    end
  end
  error(
    format("expected a vector { x, y, z }, not %s", type(v) == "table" and "this table" or tostring(v)),
    3
  )
end

function methods.length(v)
  local x, y, z = components(v)
  return sqrt(x * x + y * y + z * z)
end

function methods.unit(v)
  local length = methods.length(v)
  return length == 0 and new(0, 0, 0) or new(v[1] / length, v[2] / length, v[3] / length)
end

function methods.dot(a, b)
  local x, y, z = components(b)
  return a[1] * x + a[2] * y + a[3] * z
end

function methods.cross(a, b)
  local x, y, z = components(b)
  return new(a[2] * z - a[3] * y, a[3] * x - a[1] * z, a[1] * y - a[2] * x)
end

function meta.__index(v, key)
  local axis = AXES[key]
  return axis and v[axis] or methods[key]
end

function meta.__newindex(v, key, value)
  if not AXES[key] or type(value) ~= "number" then
    error("a vector holds three numbers: x, y and z", 2)
  end
  v[AXES[key]] = value + 0.0
end

function meta.__add(a, b)
  local ax, ay, az = components(a)
  local bx, by, bz = components(b)
  return new(ax + bx, ay + by, az + bz)
end

function meta.__sub(a, b)
  local ax, ay, az = components(a)
  local bx, by, bz = components(b)
  return new(ax - bx, ay - by, az - bz)
end

function meta.__mul(v, factor)
  if type(v) == "number" then
    v, factor = factor, v
  elseif type(factor) ~= "number" then
    error("a vector is multiplied by a number; for two vectors use :dot() or :cross()", 2)
  end
  return new(v[1] * factor, v[2] * factor, v[3] * factor)
end

function meta.__div(v, divisor)
  if type(divisor) ~= "number" then
    error("a vector is divided by a number", 2)
  end
  return new(v[1] / divisor, v[2] / divisor, v[3] / divisor)
end

function meta.__unm(v)
  return new(-v[1], -v[2], -v[3])
end

function meta.__eq(a, b)
  return a[1] == b[1] and a[2] == b[2] and a[3] == b[3] and #a == #b
end

function meta.__tostring(v)
  return format("{ %.14g, %.14g, %.14g }", v[1], v[2], v[3])
end

function meta.__concat(a, b)
  return tostring(a) .. tostring(b)
end

function engine.new_vector(x, y, z)
  if type(x) == "table" and y == nil then
    return new(components(x))
  elseif type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" then
    error("dee.vector takes three numbers", 2)
  end
  return new(x, y, z)
end

local function refuse()
  error("a field's vector cannot be changed in part; assign a whole vector to the field", 2)
end

local function three()
  return 3
end

function engine.read_only_vector(x, y, z)
  local held = new(x, y, z)
  return setmetatable({}, {
    __contents = held,
    __original = meta,
    __index = held,
    __newindex = refuse,
    __len = three,
    __add = meta.__add,
    __sub = meta.__sub,
    __mul = meta.__mul,
    __div = meta.__div,
    __unm = meta.__unm,
    __eq = meta.__eq,
    __tostring = meta.__tostring,
    __concat = meta.__concat,
  })
end

engine.vector_metatable = meta
