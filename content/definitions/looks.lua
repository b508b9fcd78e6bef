---@meta
-- Looks, timelines, dialogues and panels.

---@alias dee.Scale number|number[] One factor, or one for each axis.

---@class dee.Particles
---@field color? string
---@field count? integer In a burst, or each second of a steady stream; 20 by default.
---@field size? number
---@field speed? number
---@field lifetime? number
---@field gravity? number Downward acceleration.
---@field spread? number Degrees from straight up; 180 is every way.
---@field offset? dee.Point

---One step of a timeline. It has exactly one of the keys from `move` to `together`.
---@class dee.Step
---@field move? dee.Point
---@field turn? number
---@field scale? number
---@field tint? string
---@field clip? string
---@field sound? string
---@field particles? dee.Particles
---@field wait? number
---@field say? string
---@field together? dee.Timeline[] Played at the same time.
---@field seconds? number
---@field ease? "smooth"|"linear"
---@field axis? dee.Point Of a turn; up by default.
---@field speed? number Of a clip.
---@field volume? number Of a sound.

---@alias dee.Timeline string|dee.Step|dee.Timeline[] A clip's name, a step, or a list played in order.

---@class dee.Light
---@field color? string
---@field range? number
---@field strength? number
---@field offset? dee.Point
---@field flicker? number From 0 to 1.

---Something drawn with an entity, on one of its bones or at an offset.
---@class dee.LookPart
---@field model? string
---@field shape? dee.Shape
---@field color? string
---@field bone? string
---@field offset? dee.Point
---@field yaw? number
---@field scale? dee.Scale

---Keys to change. False undoes a key, or removes a part.
---@class dee.LookChange
---@field color? string|false
---@field model? string|false
---@field scale? dee.Scale|false
---@field parts? table<string|integer, dee.LookPart|false>|false
---@field light? dee.Light|false
---@field label? string|false
---@field sign? string|false A screen to show above it, or "" for none. A state cannot change it.

---A look that follows a visible field or a mode. With none of `is`, `above` and `below` it holds while the field
---is truthy.
---@class dee.State
---@field field? string
---@field mode? string In place of a field: one of its body's modes, "swim", "climb" or "sit".
---@field is? any
---@field above? number
---@field below? number
---@field look? dee.LookChange
---@field clip? string Looped while it holds.
---@field gaits? table<string, number> In place of the visual's, while it holds.
---@field play? dee.Timeline Played when it begins to hold.

---@class dee.Meter
---@field field string
---@field label? string
---@field max? number|string A number or a field's name. Without it the value is shown as text.
---@field color? string
---@field overhead? boolean Also a bar over the entity.

---@class dee.Wardrobe
---@field colors? string[]
---@field parts? table<string, table<string, dee.LookPart>> The choices for each part.

---An entity's channel to the clients that draw it.
---@class dee.Look
---@field label string What players read as its name.
local Look = {}

---Lasts, and is saved.
---@param change dee.LookChange
function Look:set(change) end

---@param timeline dee.Timeline
function Look:play(timeline) end

---@param file string
function Look:sound(file) end

---A speech bubble, and a chat line for all in view.
---@param text string
function Look:say(text) end

---@class dee.Dialog
---@field title? string
---@field text string
---@field choices? string[]

---@class dee.Button
---@field label string
---@field entity dee.Entity
---@field verb string
---@field args? table<string, any> The player is asked for those that are missing.

---@class dee.Row
---@field text? string
---@field detail? string
---@field color? string
---@field meter? { value: number, max: number }
---@field buttons? dee.Button[]

---@class dee.Panel
---@field title? string
---@field text? string
---@field rows? (string|dee.Row)[]
