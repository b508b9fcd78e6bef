---@meta
-- Brains, and what they see.

---An entity as a brain sees it.
---@class dee.Seen
---@field id integer
---@field name string?
---@field type string
---@field position dee.Vector
---@field distance number
---@field fields table<string, any>
---@field doing { entity: dee.Seen, verb: string }? The timed verb that it is in.
---@field yaw number In degrees.
---@field velocity dee.Vector
---@field modes table<string, true> The modes that it is in, including "swim" and "climb".
---@field carrier dee.Seen? What it sits on or is attached to.
---@field seat string?
local Seen = {}

---@param type_or_class string
---@return boolean
function Seen:is(type_or_class) end

---@return boolean
function Seen:exists() end

---@class dee.Offer
---@field entity dee.Seen
---@field verb string
---@field offers table<string, number>
---@field distance number
---@field score number? From `options`.

---@class dee.WalkOptions
---@field swim? boolean Take to deep water as readily as to land.

---A creature, or a bot's avatar, as its own brain has it.
---@class dee.Me: dee.Seen
---@field world string
---@field memory table Never saved.
---@field band table? Like `memory`, but shared by the bots of one run. Creatures have none.
---@field state string?
---@field busy boolean In a timed verb.
---@field moving boolean
---@field armed integer|true|nil Rounds left; true if endless.
---@field driving boolean In a seat that steers a vehicle or a mount.
---@field hour number The time of day, from 0 to 24.
---@field sea_level number?
local Me = {}

---@param state string
function Me:become(state) end

---Nearest first, through obstacles.
---@param type_or_class string?
---@param metres number?
---@return dee.Seen[]
function Me:nearby(type_or_class, metres) end

---Whether there is a clear line of sight.
---@param entity dee.Seen
---@return boolean
function Me:sees(entity) end

---@param type_or_class string?
---@return dee.Seen[]
function Me:held(type_or_class) end

---The height of the terrain or of the flat ground; nil in a world with neither.
---@param x number
---@param z number
---@return number
function Me:height(x, z) end

---Walks, rides or drives by a path round obstacles; nil stops.
---@param target dee.Seen|dee.Point|nil
---@param options? dee.WalkOptions
function Me:go_to(target, options) end

---@param threat dee.Seen|dee.Point
---@param options? dee.WalkOptions
function Me:flee(threat, options) end

---@param metres number?
---@param options? dee.WalkOptions
function Me:wander(metres, options) end

---Keeps going that way, in world axes, with no path. Its y is for swimming and flying. Nil stops.
---@param direction dee.Point?
function Me:move(direction) end

---Holds a driver's controls, each from -1 to 1. A positive turn is to the left. Nil lets go.
---@param controls? { throttle: number?, turn: number?, lift: number? }
function Me:steer(controls) end

function Me:jump() end

---Keeps aiming there, for facing and for aimed verbs. Nil stops.
---@param target dee.Seen|dee.Point|nil
function Me:aim(target) end

---Holds a mode until it is released, or presses the key of an entity's held verb.
---@param mode string
---@overload fun(self: dee.Me, entity: dee.Seen, verb: string)
function Me:hold(mode) end

---Ends a mode, or lets go of a held verb, which then runs.
---@param mode string
---@overload fun(self: dee.Me, entity: dee.Seen, verb: string, args?: table<string, any>)
function Me:release(mode) end

---@param entity dee.Seen
---@param verb string
---@param args? table<string, any>
function Me:act(entity, verb, args) end

---Interrupts its timed verb.
function Me:cancel() end

---@param target dee.Seen|dee.Point
function Me:fire(target) end

---@param name string
function Me:emote(name) end

---@return dee.Dialog?
function Me:dialog() end

---@param choice string|integer
function Me:choose(choice) end

---@param screen string
function Me:close(screen) end

---@return dee.Panel?
function Me:panel() end

---The verbs that things nearby advertise, nearest first.
---@param metres number?
---@return dee.Offer[]
function Me:offers(metres) end

---The offers, scored against its needs, best first.
---@param motives { needs: table<string, number>, likes?: table<string, number>, falloff?: number, metres?: number }
---@return dee.Offer[]
function Me:options(motives) end

---Adds an action: walk into range, act, and wait until it is over.
---@param entity dee.Seen
---@param verb string
---@param args? table<string, any>
function Me:queue(entity, verb, args) end

---@return integer
function Me:queued() end

---Empties the queue and cancels.
function Me:interrupt() end

---@class dee.Noise
---@field position dee.Vector
---@field loudness number
---@field tag string?
---@field source dee.Seen?

---@class dee.BrainState
---@field enter? fun(me: dee.Me)
---@field think? fun(me: dee.Me): string? Returns the next state's name, or nil to stay.
---@field exit? fun(me: dee.Me)
---@field on_noise? fun(me: dee.Me, noise: dee.Noise): string?

---@class dee.Brain
---@field interval? number Seconds between thoughts; 0.5 by default.
---@field think? fun(me: dee.Me)
---@field on_noise? fun(me: dee.Me, noise: dee.Noise)
---@field on_reply? fun(me: dee.Me, reply: { entity: dee.Seen, verb: string, ok: boolean, reason: string? })
---@field on_message? fun(me: dee.Me, text: string)
---@field states? table<string, dee.BrainState>
---@field start? string The first state.
