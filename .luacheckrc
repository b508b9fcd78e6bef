-- For the engine's own Lua. Games are checked by content/.luacheckrc.
std = "lua54"
max_line_length = 125
self = false
files["conceptual/script/src/lua/tables.lua"].globals = { "table" }
