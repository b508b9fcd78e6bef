---@meta
-- Tests, and their players.

---@class dee.BodyView
---@field position dee.Vector
---@field velocity dee.Vector
---@field yaw number
---@field pitch number
---@field roll number
---@field spin dee.Vector In degrees a second.
---@field asleep boolean
---@field zone string
---@field node string?

---@class dee.StandInRequest
---@field method string
---@field path string
---@field key string Its `Idempotency-Key`.
---@field json any

---@class dee.Test
local Test = {}

---@param seconds number
function Test:advance(seconds) end

---Stops every part, starts it from the store and reconnects the players. No time passes.
function Test:restart() end

---Passes time at no cost, as if the world had been down that long. Each overdue timer fires once.
---@param seconds number
function Test:skip(seconds) end

---@param entity dee.Entity?
---@return dee.BodyView
function Test:body(entity) end

---Compares tables deeply.
---@param actual any
---@param expected any
function Test:equal(actual, expected) end

---@param actual number|dee.Point
---@param expected number|dee.Point
---@param tolerance number
function Test:near(actual, expected, tolerance) end

---@param account string
---@param options? { brain: string?, locale: string?, delay_ms: number?, loss: number? }
---@return dee.Player
function Test:join(account, options) end

---Stands in for an outside service, also after a restart. Returning nil is not answering.
---@param name string
---@param serve? fun(request: dee.StandInRequest): { status: integer?, json: any }?
function Test:service(name, serve) end

---A client in a test.
---@class dee.Player
---@field name string
---@field avatar dee.Entity
local Player = {}

function Player:quit() end

---Walks in a straight line, ignoring y. True within 0.1 m; false after a second without progress.
---@param position dee.Point
---@return boolean
function Player:walk_to(position) end

---@param entity dee.Entity?
---@param verb string
---@param args? table<string, any>
---@return { ok: boolean, reason: string? }
function Player:act(entity, verb, args) end

---The sorted names of the verbs on offer.
---@param entity dee.Entity?
---@return string[]
function Player:menu(entity) end

---An entity as this client has it, if it does.
---@param entity dee.Entity?
---@return { position: dee.Vector, fields: table<string, any>, look: table, playing: integer }?
function Player:sees(entity) end

---The lines told so far.
---@return string[]
function Player:messages() end

---Walks by a path round obstacles. True on arrival.
---@param target dee.Entity|dee.Point|nil
---@return boolean
function Player:go_to(target) end

---@param at dee.Entity|dee.Point
function Player:fire(at) end

---Interrupts its timed verb.
function Player:cancel() end

---@param name string
function Player:emote(name) end

---@return dee.Dialog?
function Player:dialog() end

---@param choice string|integer
---@return { ok: boolean, reason: string? }
function Player:choose(choice) end

---@return dee.Panel?
function Player:panel() end

---Presses the first button or slot with this label, on the open panel or on a screen.
---@param label string
---@param inputs? table<string, any> What the player has put in the screen's inputs, by their names.
---@return { ok: boolean, reason: string? }
function Player:press(label, inputs) end

---Drags the first slot with one label onto the first with another.
---@param from string
---@param to string
---@return { ok: boolean, reason: string? }
function Player:drag(from, to) end

---Every text and button label of an open screen, or of an entity's sign, in the player's language.
---@param screen string|dee.Entity|nil
---@return string[]?
function Player:texts(screen) end

---@param screen string
---@return { ok: boolean, reason: string? }
function Player:close(screen) end

---@return { mode: string, distance: number?, fov: number?, locked: boolean, playing: boolean? }
function Player:camera() end

---@param locale string
function Player:set_locale(locale) end

---Holds a mode until it is released, or presses the key of an entity's held verb.
---@param mode string
---@overload fun(self: dee.Player, entity: dee.Entity?, verb: string)
function Player:hold(mode) end

---Ends a mode, or lets go of a held verb, which then runs.
---@param mode string
---@overload fun(self: dee.Player, entity: dee.Entity?, verb: string, args?: table): table
function Player:release(mode) end

---Presses the jump key for one tick.
function Player:jump() end

---Keeps going that way, in world axes, until the next call. Its y is for swimming and flying. Nil stops.
---@param direction dee.Point?
function Player:move(direction) end

---Holds a driver's controls, each from -1 to 1, until the next call. A positive turn is to the left.
---@param controls? { throttle: number?, turn: number?, lift: number? }
function Player:steer(controls) end

---Keeps aiming there, for facing and for aimed verbs. Nil stops.
---@param at dee.Entity|dee.Point|nil
function Player:aim(at) end

---How often, and by how many metres at most, the server has corrected this client's prediction.
---@return { count: integer, largest: number }
function Player:corrections() end
