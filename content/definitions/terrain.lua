---@meta
-- Terrain, what is scattered over it, and the sky.

---@class dee.Clumps
---@field size? number About how far across one is; 100 by default.
---@field cover? number About how much of the land they cover, from 0 to 1; 0.5 by default.

---@class dee.Scatter
---@field spacing number There is about one to each square of this side.
---@field seed? integer
---@field above? number The least height of the land.
---@field below? number The greatest height of the land.
---@field min_slope? number
---@field max_slope? number
---@field area? dee.Point[] Two opposite corners, each `{ x, z }` or `{ x, y, z }`.
---@field clumps? dee.Clumps They stand together, with clearings between.

---One stroke of a brush. It has exactly one of `raise`, `level` and `paint`.
---@class dee.Sculpt
---@field at dee.Point Its y is ignored.
---@field radius number
---@field raise? number Metres at the centre, fading to none at the radius. Less than 0 digs.
---@field level? number|true A height, or true for that at the centre.
---@field paint? string A material.

---@class dee.Weather
---@field clouds? number From 0 to 1.
---@field rain? number From 0 to 1.
---@field snow? number From 0 to 1.
---@field wind? dee.Point It carries clouds, rain and snow, and moves no body.

---@class dee.Atmosphere
---@field sky? string The colour overhead.
---@field horizon? string
---@field ground_color? string Of the flat ground.
---@field fog? { color: string?, from: number?, to: number? }
---@field sun? { direction: dee.Point?, color: string?, strength: number? }
---@field ambient? { color: string?, strength: number? }
---@field music? string|false It loops. False is silence.
---@field weather? dee.Weather

---A world's sky, light, weather and music. Its fields read them back.
---@class dee.WorldLook: dee.Atmosphere
local WorldLook = {}

---Lasts, and is saved.
---@param change dee.Atmosphere
---@param options? { seconds: number? } How long clients take to blend to it.
function WorldLook:set(change, options) end
