-- Catching errors, and the native functions whose work grows with their arguments.

local engine = ...
local caught, charge = engine.caught, engine.charge
local error, pcall, select, type = error, pcall, select, type

local function settle(ok, ...)
  if ok then
    return true, ...
  end
  return false, caught((...))
end

function _G.pcall(...)
  return settle(pcall(...))
end

local function handle(handler, ok, ...)
  if ok then
    return true, ...
  end
  return false, (select(2, settle(pcall(handler, caught((...))))))
end

-- Lua's own calls the handler before unwinding, which for a spent budget is inside the hook, where nothing
-- counts instructions.
function _G.xpcall(f, handler, ...)
  if type(handler) ~= "function" then
    error("bad argument #2 to 'xpcall' (function expected, got " .. type(handler) .. ")", 2)
  end
  return handle(handler, pcall(f, ...))
end

---Has a function pay for the length of the string that it reads. Short ones cost no more than a call.
---@param library table
---@param name string
local function charge_by_length(library, name)
  local native = library[name]
  library[name] = function(...)
    local text = ...
    if type(text) == "string" and #text > 256 then
      charge(#text // 4)
    end
    return native(...)
  end
end

charge_by_length(_G, "tonumber")
charge_by_length(string, "pack")
charge_by_length(string, "packsize")
charge_by_length(string, "unpack")
charge_by_length(utf8, "len")
charge_by_length(utf8, "offset")

---Has a function pay for the number of values that it returns.
---@param library table
---@param name string
local function charge_by_results(library, name)
  local native = library[name]
  local function pay(...)
    local count = select("#", ...)
    if count > 16 then
      charge(4 * count)
    end
    return ...
  end
  library[name] = function(...)
    return pay(native(...))
  end
end

charge_by_results(string, "byte")
charge_by_results(utf8, "codepoint")
