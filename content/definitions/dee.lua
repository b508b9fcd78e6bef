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
---@field index? boolean `dee.where` can look entities up by it. For a boolean, integer, string or entity.

---@class dee.ClassOptions
---@field extends? string
---@field mixins? string[] Classes whose members it also has. Their `on_` handlers run before its own.
---@field fields? table<string, dee.Field>
---@field version? integer
---@field migrate? table<integer, fun(old: table): table> For each version, how to reach it from the one before.

---@class dee.Verb
---@field label? string
---@field range? number|"self"|"holder"|"any" Metres from the actor's centre to the body; 3 by default.
---@field through? boolean No line of sight is needed.
---@field args? table<string, dee.Argument> Each is required unless it has a default.
---@field cooldown? number Seconds between one player's uses on one entity.
---@field when? fun(self: any, actor: any): any, string? Read-only. Whether it is on offer and, if not, why.
---@field run? fun(self: any, actor: any, args: table, actors: any[]) Does it. Required, unless it is inherited.
---@field key? string A hotkey, such as "E", "1", "Enter" or "F1".
---@field hidden? boolean Left out of menus; for buttons, hotkeys and brains.
---@field offers? table<string, number> What it does for a creature's needs.
---@field duration? number|fun(self: any, actor: any, args: table): number Makes it a timed verb.
---@field start? fun(self: any, actor: any, args: table, actors: any[]) Its time has begun.
---@field interrupted? fun(self: any, actor: any, args: table, actors: any[]) Called in place of `run`.
---@field animation? dee.Timeline Played on the actor meanwhile.
---@field exclusive? boolean Keeps others off meanwhile.
---@field actors? integer|{ min: integer?, max: integer? } How many do it together.

---What `dee.class` returns. Its functions are its entities' methods, and the engine calls those named here.
---@class dee.Class: dee.Entity
---@field on_spawn? fun(self) Inside the call that makes the entity.
---@field on_destroy? fun(self) Inside the call that destroys it.
---@field on_join? fun(self) This avatar's player has connected.
---@field on_quit? fun(self) This avatar's player has left.
---@field on_enter? fun(self, other: dee.Entity) A body has entered this sensor.
---@field on_leave? fun(self, other: dee.Entity) A body has left this sensor.
---@field on_contact? fun(self, other: dee.Entity, contact: dee.Contact) This body has begun to touch another.
---@field on_hit? fun(self, other: dee.Entity?, hit: dee.Hit) This projectile has struck; nil is the ground.
---@field on_fire? fun(self) This armed entity has fired a shot.
---@field on_refused? fun(self, entity: dee.Entity, verb: string, reason: string) This actor's verb was refused.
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

---@class dee.Hit: dee.Contact
---@field shooter dee.Entity? Whoever fired it.

-- Looks ---------------------------------------------------------------------------------------------------------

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

---A look that follows a visible field. With none of `is`, `above` and `below` it holds while the field is truthy.
---@class dee.State
---@field field string
---@field is? any
---@field above? number
---@field below? number
---@field look? dee.LookChange
---@field clip? string Looped while it holds.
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
---@field mesh? string A model, whose triangles are the shape.
---@field hull? string A model, whose convex hull is the shape.
---@field scale? dee.Scale Of a mesh or a hull.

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
---@field model? string A glTF file in assets/.
---@field scale? dee.Scale
---@field offset? dee.Point Of the model from the body's centre.
---@field yaw? number Of the model.
---@field label? string What players read; made from the type's name by default.
---@field tag? boolean Always show the label overhead.
---@field parts? table<string|integer, dee.LookPart|false>
---@field gaits? table<string, number> For each clip, the ground speed at which it looks right.
---@field light? dee.Light|false
---@field sound? string|false Looped.
---@field particles? dee.Particles|false A steady stream.
---@field states? dee.State[]
---@field hud? dee.Meter[]
---@field emotes? table<string, dee.Timeline>
---@field wardrobe? dee.Wardrobe What the avatar maker offers.

---@class dee.TypeOptions
---@field extends? string
---@field conceptual? string|false A class.
---@field dynamic? dee.Dynamic|false
---@field visual? dee.Visual|false
---@field fields? table<string, any> Defaults.
---@field brain? string|false What drives its character body.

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
---@field look dee.Look
---@field holder dee.Entity?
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

---Asks this avatar's player a question. The answer calls `entity:method(avatar, choice, ...)`.
---@param dialog dee.Dialog? Nil closes the open one.
---@param entity? dee.Entity
---@param method? string
---@param ... any
function Entity:ask(dialog, entity, method, ...) end

---Opens a panel for this avatar's player, or closes it.
---@param panel dee.Panel?
function Entity:show(panel) end

---Takes it out of the world, or from its holder, and puts it in another.
---@param holder dee.Entity
function Entity:put_in(holder) end

---What it holds directly.
---@return dee.Entity[]
function Entity:contents() end

---@param place? dee.Place Beside the outermost holder by default.
function Entity:drop(place) end

---Makes a number change steadily within its bounds.
---@param field string
---@param per_second number? 0 or nil stops it.
function Entity:drift(field, per_second) end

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

---@class dee.Weapon
---@field projectile string An entity type.
---@field speed? number
---@field interval? number The least seconds between shots.
---@field rounds? integer Endless by default.
---@field loudness? number Each shot is a noise, tagged "shot", heard this far.
---@field sound? string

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

---Lets its player or brain fire.
---@param weapon dee.Weapon
---@param method? string
function Body:arm(weapon, method, ...) end

---@param method? string
function Body:disarm(method, ...) end

---@param loudness number Brains within this many metres hear it.
---@param tag? string
---@param method? string
function Body:noise(loudness, tag, method, ...) end

---@class dee.World
---@field name string
---@field template string? What an instance is a copy of.
local World = {}

---@param name string
---@return dee.Entity?
function World:find(name) end

---@param type_or_class string
---@return dee.Entity[]
function World:all(type_or_class) end

---@param type_or_class string
---@return integer
function World:count(type_or_class) end

---@return boolean
function World:exists() end

---Destroys an instance and what is in it. Avatars return to the spawn point of "main".
function World:destroy() end

---A saved group of avatars, who hear what is published to it, in order.
---@class dee.Channel
---@field name string
local Channel = {}

---@param avatar dee.Entity
function Channel:add(avatar) end

---@param avatar dee.Entity
function Channel:remove(avatar) end

---@param avatar dee.Entity
---@return boolean
function Channel:has(avatar) end

---@return dee.Entity[]
function Channel:members() end

---@param text string
---@param from? dee.Entity
function Channel:publish(text, from) end

---@alias dee.Role "player"|"moderator"|"designer"|"operator"

---The account behind an avatar.
---@class dee.Account
---@field name string
---@field online boolean
---@field guest boolean It has no password.
---@field role dee.Role
---@field trust number From 0 to 1.
---@field muted boolean
---@field banned boolean
---@field name_approved boolean
local Account = {}

---@param by dee.Entity
---@param reason string
---@return boolean counts
---@return string? why_not
function Account:report(by, reason) end

---@param seconds number?
function Account:mute(seconds) end

function Account:unmute() end

---@param reason string?
function Account:kick(reason) end

---@param seconds number? For ever by default.
---@param reason string?
function Account:ban(seconds, reason) end

function Account:unban() end

---@param approved boolean
function Account:approve_name(approved) end

---@param role dee.Role
function Account:set_role(role) end

---Takes away its password and its role, so that its player can sign up for it again.
function Account:forget_password() end

---Adds a line to the log that moderators read.
---@param channel string
---@param text string
function Account:log_chat(channel, text) end

-- Brains --------------------------------------------------------------------------------------------------------

---An entity as a brain sees it.
---@class dee.Seen
---@field id integer
---@field name string?
---@field type string
---@field position dee.Vector
---@field distance number
---@field fields table<string, any>
---@field doing { entity: dee.Seen, verb: string }? The timed verb that it is in.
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

---A creature, or a bot's avatar, as its own brain has it.
---@class dee.Me: dee.Seen
---@field world string
---@field memory table Never saved.
---@field band table? Like `memory`, but shared by the bots of one run. Creatures have none.
---@field state string?
---@field busy boolean In a timed verb.
---@field moving boolean
---@field armed integer|true|nil Rounds left; true if endless.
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

---Walks by a path round obstacles; nil stops.
---@param target dee.Seen|dee.Point|nil
function Me:go_to(target) end

---@param position dee.Point
function Me:flee(position) end

---@param metres number
function Me:wander(metres) end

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
---@param options? { brain: string? } A brain plays it.
---@return dee.Player
function Test:join(account, options) end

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

---@param at dee.Point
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

---Presses the open panel's first button with this label.
---@param label string
---@return { ok: boolean, reason: string? }
function Player:press(label) end

-- The dee table -------------------------------------------------------------------------------------------------

---@class dee.SpawnOptions
---@field at? dee.Place
---@field yaw? number
---@field velocity? dee.Point
---@field world? string|dee.World
---@field name? string
---@field fields? table<string, any>
---@field holder? dee.Entity It is made inside this.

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

---Declares a brain, in a file in brains/.
---@param name string
---@param brain dee.Brain
function dee.brain(name, brain) end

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

---@param type_or_class string
---@return integer
function dee.count(type_or_class) end

---The entities whose indexed field has this value, in order of id.
---@param class string
---@param field string
---@param value any
---@return dee.Entity[]
function dee.where(class, field, value) end

---The avatars whose players are online.
---@return dee.Entity[]
function dee.players() end

---@param name string
---@return { name: string, label: string, fields: table<string, any>, size: dee.Vector? }?
function dee.type(name) end

---The sorted names of a class's entity types.
---@param class string
---@return string[]
function dee.types(class) end

---Nil for an instance that has been destroyed.
---@param name string
---@return dee.World
function dee.world(name) end

---Makes a private copy of a template world.
---@param template string
---@return dee.World
function dee.instance(template) end

---The timed verb that an actor is in.
---@param actor dee.Entity
---@return { entity: dee.Entity, verb: string, ends: number? }?
function dee.doing(actor) end

---@param actor dee.Entity
function dee.interrupt(actor) end

---@param name string
---@return dee.Channel
function dee.channel(name) end

---Nil for an entity that is not an avatar.
---@param avatar dee.Entity
---@return dee.Account
function dee.account(avatar) end

---Calls a method, if the entity is not nil, exists and has it.
---@param entity dee.Entity?
---@param method string
---@param ... any
---@return any
function dee.notify(entity, method, ...) end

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
