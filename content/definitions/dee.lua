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
---@field pitch? number Positive lifts the nose.
---@field roll? number Positive lifts the right side.
---@field on_ground? boolean It rests on the terrain or the ground, and y is ignored.
---@field world? string|dee.World

---@alias dee.Place dee.Point|dee.Entity|dee.PlaceOptions A vector is exact; an entity means the nearest free spot.

-- Classes -------------------------------------------------------------------------------------------------------

---@class dee.Declaration
---@field type? "boolean"|"number"|"integer"|"string"|"vector"|"table"|"entity" That of the default, if left out.
---@field default? any
---@field min? number
---@field max? number
---@field clamp? boolean Bring a number within its bounds, where it would be an error.
---@field one_of? any[]
---@field max_length? integer Characters of a string, or entries of a table.

---@class dee.Argument: dee.Declaration
---@field any? boolean It may name any entity, not only one that the actor sees or holds, or that its panel offers.

---@class dee.Field: dee.Declaration
---@field save? boolean False: it starts from its default after a restart.
---@field see? "all"|"owner"|"team"|"nobody" Which clients are shown it.
---@field was? string The name that it was saved under before.
---@field index? boolean `dee.where` can look entities up by it. For a boolean, integer, string or entity.

---@class dee.ClassOptions
---@field extends? string
---@field mixins? string[] Classes whose members it also has. Their `on_` handlers run before its own.
---@field fields? table<string, dee.Field>
---@field renamed? table<string, string|false> Each former method's new name, or false, for the timers, requests and dialogues that name it.
---@field version? integer
---@field migrate? table<integer, fun(old: table): table> For each version, how to reach it from the one before.

---@class dee.Verb
---@field label? string
---@field menu_label? fun(self: any, actor: any): string? Read-only. Its label in this actor's menu; nil leaves it out.
---@field range? number|"self"|"holder"|"any" Metres from the actor's centre to the body; 3 by default.
---@field through? boolean No line of sight is needed.
---@field args? table<string, dee.Argument> Each is required unless it has a default.
---@field cooldown? number Seconds between one player's uses on one entity.
---@field when? fun(self: any, actor: any): any, string? Read-only. Whether it is on offer and, if not, why.
---@field run? fun(self: any, actor: any, args: table, actors: any[]) Does it. Required, unless it is inherited.
---@field key? dee.Key A hotkey.
---@field aim? boolean `args.aim` is a `dee.Aim`.
---@field hold? boolean It runs when its key is let go, and `args.held` is the seconds.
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
---@field on_world_end? fun(self) The instance that it is in is about to be destroyed.
---@field on_fields_edited? fun(self) A designer has changed its fields, or their defaults.
---@field on_join? fun(self) This avatar's player has connected.
---@field on_quit? fun(self) This avatar's player has left.
---@field on_enter? fun(self, other: dee.Entity) A body has entered this sensor.
---@field on_leave? fun(self, other: dee.Entity) A body has left this sensor.
---@field on_contact? fun(self, other: dee.Entity, contact: dee.Contact) This body has begun to touch another.
---@field on_hit? fun(self, other: dee.Entity?, hit: dee.Hit) This projectile has struck; nil is the ground.
---@field on_fire? fun(self) This armed entity has fired a shot.
---@field on_mode? fun(self, mode: string, on: boolean) This character has begun or ended a mode, "swim" or "climb".
---@field on_sit? fun(self, rider: dee.Entity, seat: string) A body has taken one of this one's seats.
---@field on_stand? fun(self, rider: dee.Entity, seat: string) A body has left one of this one's seats.
---@field may_act? fun(self, entity: dee.Entity, verb: string): any, string? Read-only. A veto over this actor's verbs.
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
---@field wheel? string|false A model, 1 m in radius with its axle along x, to draw at each wheel.
---@field light? dee.Light|false
---@field sound? string|false Looped.
---@field particles? dee.Particles|false A steady stream.
---@field states? dee.State[]
---@field hud? dee.Meter[]
---@field emotes? table<string, dee.Timeline>
---@field wardrobe? dee.Wardrobe What the avatar maker offers.
---@field sign? string|false A screen to show above it.
---@field camera? dee.CameraSettings|false Its player's camera, unless the rules set another.

---@class dee.TypeOptions
---@field extends? string
---@field conceptual? string|false A class.
---@field dynamic? dee.Dynamic|false
---@field visual? dee.Visual|false
---@field fields? table<string, any> Defaults.
---@field brain? string|false What drives its character body.
---@field always_awake? boolean Its brain runs even with nobody near.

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
---@field pitch? number Positive lifts the nose.
---@field roll? number Positive lifts the right side.
---@field on_ground? boolean It rests on the terrain or the ground, and y is ignored.
---@field fields? table<string, any>
---@field joints? dee.PlacedJoint[]

-- The dee table -------------------------------------------------------------------------------------------------

---@class dee.SpawnOptions
---@field at? dee.Place
---@field yaw? number
---@field pitch? number Positive lifts the nose.
---@field roll? number Positive lifts the right side.
---@field on_ground? boolean It rests on the terrain or the ground, and y is ignored.
---@field velocity? dee.Point
---@field world? string|dee.World
---@field name? string
---@field fields? table<string, any>
---@field holder? dee.Entity It is made inside this.

---@class dee.Word
---@field folded string
---@field first integer Where it starts in the text, in bytes.
---@field last integer Where it ends.

---@class dee.ScriptCall
---@field owner dee.Entity Whose budget pays for it.
---@field library string A module in a brains folder. It returns a function of the script's globals and `input`.
---@field source string
---@field input? any Plain data, with no entities.
---@field fee? integer Instructions to charge besides those that it takes.

---What the method of a `dee.run_script` is given.
---@class dee.ScriptAnswer
---@field status "ok"|"error"|"stopped"|"lost" It is stopped at a limit, and lost with its brain node.
---@field value any What the library returned.
---@field reason string?
---@field line integer? Of the script.
---@field printed string[]
---@field instructions integer? What it cost, without its fee.
---@field exhausted boolean? This call has used up its owner's budget.

---@class dee.Request
---@field method? "GET"|"POST"|"PUT"|"PATCH"|"DELETE"|"HEAD" "POST" if it has a body, and otherwise "GET".
---@field path? string Added to the service's URL.
---@field json? any The body.

---What the method of a `dee.request` is given.
---@class dee.Reply
---@field ok boolean The status is from 200 to 299.
---@field status integer? Nil if there was no usable answer.
---@field json any The body, if it was JSON.
---@field reason string? Why it is not ok.

---@class dee
---@field data table<string, table<string|integer, table<string, any>>> By sheet, row and column.
dee = {}

---Visits a sheet's rows in the order that they are written in, giving each key and row.
---@param sheet table<string|integer, table<string, any>> One of `dee.data`.
---@return fun(): string|integer, table<string, any>
function dee.rows(sheet) end

---Declares a class.
---@param name string
---@param options? dee.ClassOptions
---@return dee.Class
function dee.class(name, options) end

---The methods of a class's parent or, given a verb's name, the parent's `when`, `run`, `start` and `interrupted`.
---@param class dee.Class
---@param verb? string
---@return table<string, function>
function dee.super(class, verb) end

---Declares an entity type.
---@param name string
---@param options? dee.TypeOptions
function dee.entity(name, options) end

---Declares a screen. A game's replaces a package's of the same name.
---@param name string
---@param screen dee.Screen
function dee.screen(name, screen) end

---Puts an entity in the world that this file is named for.
---@param name string
---@param type string
---@param options? dee.Placement
function dee.place(name, type, options) end

---Spreads entities over the land of the world that this file is named for.
---@param name string
---@param type string
---@param options dee.Scatter
function dee.scatter(name, type, options) end

---The height of the land, without what has been sculpted, while a world's file loads. Later, use `w:height`.
---@param x number
---@param z number
---@return number
function dee.height(x, z) end

---Declares a brain, in a file in brains/.
---@param name string
---@param brain dee.Brain
function dee.brain(name, brain) end

---The avatars that have open reports, longest waiting first.
---@return dee.Entity[]
function dee.reported() end

---The avatars whose names are hidden until a moderator decides.
---@return dee.Entity[]
function dee.unapproved() end

---Text as it reads, for comparing: in lower case, with no accents, invisible characters or styled letters.
---@param text string
---@return string
function dee.fold(text) end

---@param text string
---@return dee.Word[]
function dee.words(text) end

---Text with spaces for line breaks and control characters, and no overrides of direction.
---@param text string
---@return string
function dee.one_line(text) end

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

---Every entity of a type or class, or of one that extends it or mixes it in, in order of id.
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

---The names of all of an entity type's fields.
---@param name string
---@return string[]
function dee.field_names(name) end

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

---In a verb: where the actor and the entity were when it was used. One with no body in the world is nil.
---@return { actor: dee.Pose?, target: dee.Pose? }
function dee.poses() end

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

---Opens a screen, or gives an open one new arguments.
---@param avatar dee.Entity
---@param screen string
---@param ... any Saved, and given to its `draw`.
function dee.open(avatar, screen, ...) end

---@param avatar dee.Entity
---@param screen string
function dee.close(avatar, screen) end

---@param avatar dee.Entity
---@param screen string
---@return boolean
function dee.is_open(avatar, screen) end

---@param avatar dee.Entity
---@return dee.Camera
function dee.camera(avatar) end

---Plays one timeline over several entities' looks and cameras.
---@param scene dee.Scene
---@return number seconds
function dee.play(scene) end

---A line that each reader gets in their own language. It can be joined to other strings, and saved.
---@param line string Such as "{n} arrow".
---@param values? table<string, string|number|boolean|dee.Entity> An entity stands for its label.
---@param plural? string Chosen by the value named `n`, or else by the first number.
---@return string
function dee.text(line, values, plural) end

---Reads an entity's team or, given a name or false, sets it.
---@param entity dee.Entity
---@param team? string|false
---@return string?
function dee.team(entity, team) end

---Calls an outside service once this transaction is durable, and then `entity:method(reply, ...)`.
---@param entity dee.Entity
---@param service string One that game.toml names.
---@param request? dee.Request
---@param method? string
---@param ... any
function dee.request(entity, service, request, method, ...) end

---Whether a player's script compiles. None of it is run.
---@param source string
---@return boolean compiles
---@return string? reason
---@return integer? line
function dee.check_script(source) end

---Has a brain node call a player's script, and then calls `entity:method(answer, ...)`.
---@param entity dee.Entity
---@param call dee.ScriptCall
---@param method string
---@param ... any
---@return boolean is_made false if its owner has a call under way
function dee.run_script(entity, call, method, ...) end

---The owners whose scripts have lately cost most, the costliest first.
---@return { owner: dee.Entity, instructions: integer, budget_left: number }[]
function dee.script_owners() end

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
