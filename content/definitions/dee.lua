---@meta
-- DEE's Lua API, for the Lua language server. Nothing here runs. Units are metres, seconds, kilograms and degrees.

---A position, direction or velocity from the engine or from `dee.vector`. Y is up, and yaw 0 faces -Z.
---@class dee.Vector
---@field x number
---@field y number
---@field z number
---@field [integer] number
---@operator add(dee.Point): dee.Vector
---@operator sub(dee.Point): dee.Vector
---@operator mul(number): dee.Vector
---@operator div(number): dee.Vector
---@operator unm: dee.Vector
local Vector = {}

---@return number
function Vector:length() end

---The vector of length 1 in this direction; zero for zero.
---@return dee.Vector
function Vector:unit() end

---@param other dee.Point
---@return number
function Vector:dot(other) end

---@param other dee.Point
---@return dee.Vector
function Vector:cross(other) end

---@alias dee.Point dee.Vector|number[] A vector, or a plain `{ x, y, z }`.

---@class dee.PlaceOptions
---@field at? dee.Point|dee.Entity The world's spawn point by default.
---@field offset? dee.Point
---@field yaw? number
---@field world? string|dee.World

---@alias dee.Place dee.Point|dee.Entity|dee.PlaceOptions A vector is exact; an entity means the nearest free spot.

-- Classes -------------------------------------------------------------------------------------------------------

---@class dee.Argument
---@field type? "boolean"|"number"|"integer"|"string"|"vector"|"table"|"entity" That of the default, if left out.
---@field default? any
---@field min? number
---@field max? number
---@field clamp? boolean Bring a number within its bounds, where it would be an error.
---@field one_of? any[]
---@field max_length? integer Characters of a string, or entries of a table.

---@class dee.Field: dee.Argument
---@field save? boolean False: it starts from its default after a restart.
---@field see? "all"|"owner"|"nobody" Which clients are shown it.
---@field was? string The name that it was saved under before.

---@class dee.ClassOptions
---@field extends? string
---@field fields? table<string, dee.Field>
---@field version? integer
---@field migrate? table<integer, fun(old: table): table> For each version, how to reach it from the one before.

---@class dee.Verb
---@field label? string
---@field range? number|"self"|"any" Metres from the actor's centre to the body; 3 by default.
---@field through? boolean No line of sight is needed.
---@field args? table<string, dee.Argument> Each is required unless it has a default.
---@field cooldown? number Seconds between one player's uses on one entity.
---@field when? fun(self: any, actor: any): any, string? Read-only. Whether it is on offer and, if not, why.
---@field run fun(self: any, actor: any, args: table)

---What `dee.class` returns. Its functions are its entities' methods, and the engine calls those named here.
---@class dee.Class: dee.Entity
---@field on_spawn? fun(self) Inside the call that makes the entity.
---@field on_destroy? fun(self) Inside the call that destroys it.
---@field on_join? fun(self) This avatar's player has connected.
---@field on_quit? fun(self) This avatar's player has left.
---@field on_enter? fun(self, other: dee.Entity) A body has entered this sensor.
---@field on_leave? fun(self, other: dee.Entity) A body has left this sensor.
---@field on_contact? fun(self, other: dee.Entity, contact: dee.Contact) This body has begun to touch another.
---@field on_hit? fun(self, other: dee.Entity?, hit: dee.Contact) This projectile has struck; nil is the ground.
---@field on_arrive? fun(self) A drive has reached its target.
---@field on_out_of_bounds? fun(self) This body has fallen out of the world.
local Class = {}

---Declares something that a player may do to this class's entities.
---@param name string
---@param verb dee.Verb
function Class:verb(name, verb) end

---@class dee.Contact
---@field position dee.Vector
---@field normal dee.Vector From the other body toward this one.
---@field speed number How fast they were closing.

-- Entity types --------------------------------------------------------------------------------------------------

---@class dee.Primitive
---@field box? number[] Width, height and depth.
---@field ball? number Radius.
---@field capsule? number[] Radius and total height.
---@field cylinder? number[] Radius and height.

---@class dee.Part: dee.Primitive
---@field at? dee.Point
---@field yaw? number

---@class dee.Shape: dee.Primitive
---@field compound? dee.Part[]

---@class dee.BodySettings
---@field friction? number
---@field restitution? number
---@field mass? number Of a mobile body.
---@field ccd? boolean A mobile body is swept, so that it cannot pass through others.
---@field speed? number Of a character.
---@field jump? number A character's upward speed as it leaves the ground.
---@field solid? boolean A character blocks other characters.
---@field lifetime? number Of a projectile.

---@class dee.Dynamic: dee.BodySettings
---@field kind? "fixed"|"mobile"|"character"|"hinge"|"slider"|"sensor"|"projectile"
---@field shape? dee.Shape
---@field axis? dee.Point Of a hinge or slider; up by default.
---@field pivot? dee.Point Of a hinge.
---@field layer? string
---@field ignores? string[] Layers that it passes through.

---@class dee.Visual
---@field color? string Such as "#8a5a2b", or "#8a5a2b80" with opacity.
---@field shape? dee.Shape What to draw in place of the dynamic shape.

---@class dee.TypeOptions
---@field extends? string
---@field conceptual? string|false A class.
---@field dynamic? dee.Dynamic|false
---@field visual? dee.Visual|false
---@field fields? table<string, any> Defaults.

---@class dee.Joint
---@field kind "hinge"|"rope"|"spring"|"weld"
---@field anchor? dee.Point On this body, in its own frame.
---@field other_anchor? dee.Point On the other, in its frame.
---@field axis? dee.Point Of a hinge.
---@field length? number Of a rope, or of a spring at rest.
---@field stiffness? number Of a spring, in newtons a metre.
---@field damping? number Of a spring, in newton seconds a metre.

---@class dee.PlacedJoint: dee.Joint
---@field to string The name of another placement.

---@class dee.Placement
---@field at? dee.Point
---@field yaw? number
---@field fields? table<string, any>
---@field joints? dee.PlacedJoint[]

-- Entities ------------------------------------------------------------------------------------------------------

---An entity. Its other names are its class's fields and methods.
---@class dee.Entity
---@field id integer Never reused.
---@field name string? An avatar's is its account's.
---@field type string
---@field body dee.Body
---@field world dee.World
---@field [string] any
local Entity = {}

---@param type_or_class string
---@return boolean
function Entity:is(type_or_class) end

---@return boolean
function Entity:exists() end

function Entity:destroy() end

---Adds a saved timer that calls a method once.
---@param seconds number
---@param method string
---@param ... any
function Entity:after(seconds, method, ...) end

---Sets a saved timer that calls a method again and again, in place of the method's earlier one.
---@param seconds number
---@param method string
---@param ... any
function Entity:every(seconds, method, ...) end

---Removes every timer for a method.
---@param method string
function Entity:cancel(method) end

---Shows a line to this avatar's player.
---@param text string
function Entity:tell(text) end

---@class dee.Finding
---@field entity dee.Entity? Nil for the ground.
---@field position dee.Vector
---@field normal dee.Vector
---@field distance number

---The zone's answer to a request.
---@class dee.Result
---@field ok boolean
---@field reason string?
---@field position dee.Vector
---@field velocity dee.Vector
---@field hit dee.Finding? For `ray` and `ground_height`.
---@field found dee.Finding[]? For `overlap`, nearest first.
---@field height number? For `ground_height`.

---An entity's channel to its body. A request may end with a method's name and arguments; that method is called
---with a `dee.Result` and those arguments once the zone has answered.
---@class dee.Body
local Body = {}

---Refused if the place is occupied.
---@param place dee.Place
---@param method? string
function Body:move_to(place, method, ...) end

---@param newton_seconds dee.Point
---@param method? string
function Body:impulse(newton_seconds, method, ...) end

---@param velocity dee.Point
---@param method? string
function Body:set_velocity(velocity, method, ...) end

---@param keys dee.BodySettings
---@param method? string
function Body:set(keys, method, ...) end

---@param method string
function Body:locate(method, ...) end

---Turns a hinge or moves a slider to an offset from its placed pose.
---@param degrees_or_metres number
---@param seconds number
---@param method? string
function Body:drive(degrees_or_metres, seconds, method, ...) end

---@param other dee.Entity
---@param joint dee.Joint
---@param method? string
function Body:join(other, joint, method, ...) end

---Undoes the joints to one entity, or to all.
---@param other? dee.Entity
---@param method? string
function Body:unjoin(other, method, ...) end

---@param ray { direction: dee.Point, from?: dee.Point, max?: number }
---@param method string
function Body:ray(ray, method, ...) end

---@param ball { radius: number, from?: dee.Point }
---@param method string
function Body:overlap(ball, method, ...) end

---@param point { from?: dee.Point }
---@param method string
---@overload fun(self, method: string, ...)
function Body:ground_height(point, method, ...) end

---@class dee.World
---@field name string
local World = {}

---@param name string
---@return dee.Entity?
function World:find(name) end

---@param type_or_class string
---@return dee.Entity[]
function World:all(type_or_class) end

-- Tests ---------------------------------------------------------------------------------------------------------

---@class dee.BodyView
---@field position dee.Vector
---@field velocity dee.Vector
---@field asleep boolean
---@field zone string
---@field node string?

---@class dee.Test
local Test = {}

---@param seconds number
function Test:advance(seconds) end

---Stops every part, starts it from the store and reconnects the players. No time passes.
function Test:restart() end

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
---@return dee.Player
function Test:join(account) end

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
---@return { position: dee.Vector, fields: table<string, any> }?
function Player:sees(entity) end

---The lines told so far.
---@return string[]
function Player:messages() end

-- The dee table -------------------------------------------------------------------------------------------------

---@class dee.SpawnOptions
---@field at? dee.Place
---@field yaw? number
---@field velocity? dee.Point
---@field world? string|dee.World
---@field name? string
---@field fields? table<string, any>

---@class dee
---@field data table<string, table<string|integer, table<string, any>>> By sheet, row and column.
dee = {}

---Declares a class.
---@param name string
---@param options? dee.ClassOptions
---@return dee.Class
function dee.class(name, options) end

---The methods of a class's parent.
---@param class dee.Class
---@return table<string, function>
function dee.super(class) end

---Declares an entity type.
---@param name string
---@param options? dee.TypeOptions
function dee.entity(name, options) end

---Puts an entity in the world that this file is named for.
---@param name string
---@param type string
---@param options? dee.Placement
function dee.place(name, type, options) end

---Declares a test.
---@param name string
---@param body fun(t: dee.Test)
function dee.test(name, body) end

---@param x number
---@param y number
---@param z number
---@return dee.Vector
---@overload fun(point: dee.Point): dee.Vector
function dee.vector(x, y, z) end

---@param type string
---@param options? dee.SpawnOptions
---@return dee.Entity
function dee.spawn(type, options) end

---Looks in the acting entity's world, and then in "main".
---@param name string
---@return dee.Entity?
function dee.find(name) end

---@param account string
---@return dee.Entity?
function dee.player(account) end

---Every entity of a type or class, in order of id.
---@param type_or_class string
---@return dee.Entity[]
function dee.all(type_or_class) end

---@param name string
---@return dee.World
function dee.world(name) end

---Undoes this transaction, and tells the acting player why.
---@param reason string
function dee.refuse(reason) end

---Seconds since the epoch, fixed for the transaction.
---@return number
function dee.now() end

---As `math.random`, from the world's seed.
---@param low integer
---@param high integer
---@return integer
---@overload fun(): number
---@overload fun(high: integer): integer
function dee.random(low, high) end

---Writes a line to the log.
---@param ... any
function dee.log(...) end
