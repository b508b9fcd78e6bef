---@meta
-- Screens, cameras and scenes.

---@alias dee.Anchor
---| "top_left"
---| "top"
---| "top_right"
---| "left"
---| "center"
---| "right"
---| "bottom_left"
---| "bottom"
---| "bottom_right"

---@class dee.Screen
---@field draw fun(avatar: any, ...: any): dee.Child? Read-only. A sign's is given nil and its entity.
---@field title? string|fun(avatar: any, ...: any): string?
---@field anchor? dee.Anchor Makes it part of the HUD.
---@field closable? boolean False: only the rules can close it.

---@alias dee.Child dee.Widget|string|number|false False is skipped.
---@alias dee.Length number|string A length, or a share of the parent such as "50%".
---@alias dee.Align "start"|"center"|"end"|"stretch"
---@alias dee.Paint string A colour such as "#8a5a2b", or the name of one of the theme's, such as "accent".

---A nine-slice picture.
---@class dee.Frame
---@field image string
---@field slice number The size of a corner in the image, in pixels.
---@field width? number The size that a corner is drawn at.

---Something that a minimap or a compass points out. It has one of `at`, `entity` and `every`.
---@class dee.Mark
---@field at? dee.Point
---@field entity? dee.Entity
---@field every? string A type or a class.
---@field color? dee.Paint
---@field image? string
---@field label? string

---@class dee.Call
---@field verb? string|false
---@field entity? dee.Entity By default the first of the screen's arguments with the verb, or else the avatar.
---@field args? table<string, any> The rest come from the screen's inputs, or the player is asked.

---It has exactly one of the keys from `row` to `slot`.
---@class dee.Widget: dee.Call
---@field row? dee.Child[]
---@field column? dee.Child[]
---@field grid? dee.Child[]
---@field scroll? dee.Child[]
---@field stack? dee.Child[] The last is in front.
---@field tabs? (dee.Widget|false)[] Each has a `title`.
---@field text? string|number|true With a `field`, its value goes in place of "{value}", or at the end.
---@field image? string
---@field model? string|dee.Entity A file, an entity type or an entity.
---@field meter? number|number[]|true A value, `{ value, max }`, or true with a `field`.
---@field minimap? number|true How many metres round the avatar it shows.
---@field compass? true
---@field button? string|true Its label, or true for its verb's.
---@field input? string The argument that it fills.
---@field slider? string The argument that it fills.
---@field choice? string The argument that it fills.
---@field slot? any What dragging it carries, or false. Its verb is used on a drop, with `args.dragged`.
---@field title? string Of a tab.
---@field columns? integer Of a grid.
---@field field? string A visible field of `entity`, which a text or a meter follows with no redraw.
---@field label? string|false
---@field marks? (dee.Mark|false)[]
---@field content? dee.Child|dee.Child[] What is drawn in a button or a slot.
---@field value? any What a control holds until the player changes it.
---@field placeholder? string
---@field max_length? integer
---@field lines? integer
---@field min? number
---@field max? number|string A meter's may be a field's name.
---@field step? number
---@field options? (string|number|{ label: string, value: any }|false)[]
---@field group? string A slot can be dropped only onto another of its group.
---@field press? dee.Call|false What pressing a slot does.
---@field size? dee.Length Of both sides or, on a text, a button or an input, of the text.
---@field width? dee.Length
---@field height? dee.Length
---@field grow? boolean It takes the room that its neighbours leave.
---@field gap? number
---@field padding? number|number[] All round, or across and down.
---@field align? dee.Align Across its direction.
---@field justify? dee.Align Along its direction.
---@field wrap? boolean
---@field color? dee.Paint|false
---@field background? dee.Paint|false
---@field border? dee.Paint|false
---@field radius? number
---@field frame? dee.Frame|false
---@field text_size? number Ordinary text is 15.
---@field heading? boolean
---@field tooltip? string|false
---@field disabled? boolean

---False gives `mode`, `distance` or `fov` back to the avatar's type.
---@class dee.CameraSettings
---@field mode? "orbit"|"first"|"chase"|"top"|"side"|false
---@field distance? number|false
---@field fov? number|false The vertical field of view.
---@field locked? boolean The player cannot zoom, and can turn only a first-person camera.

---One step of a camera's timeline.
---@class dee.CameraStep
---@field to? dee.Point|dee.Entity
---@field look_at? dee.Point|dee.Entity
---@field offset? dee.Point Added to `to`, or else to `look_at`.
---@field shake? number Metres.
---@field fade? string|number A colour, or an opacity of black from 0 to 1.
---@field sound? string
---@field wait? number
---@field together? dee.CameraTimeline[] Played at the same time.
---@field seconds? number
---@field ease? "smooth"|"linear"
---@field volume? number Of a sound.

---@alias dee.CameraTimeline dee.CameraStep|dee.CameraTimeline[]

---A look's step, a camera's step, or a list of steps to play in order.
---@class dee.Scene: dee.Step, dee.CameraStep
---@field actor? dee.Entity By default that of the list which it is in.
---@field together? (dee.Scene|string)[]
---@field [integer] dee.Scene|string

---@class dee.Camera
local Camera = {}

---Lasts, and is saved.
---@param settings dee.CameraSettings
function Camera:set(settings) end

---Replaces any timeline that it is playing.
---@param timeline dee.CameraTimeline
---@return number seconds
function Camera:play(timeline) end
