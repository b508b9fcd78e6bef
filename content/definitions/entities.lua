---@meta
-- Entities, bodies, worlds, channels and accounts.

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
---@field yaw number
---@field pitch number
---@field roll number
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

---A sudden twist, as `impulse` is a sudden push.
---@param newton_metre_seconds dee.Point About the world's axes.
---@param method? string
function Body:torque(newton_metre_seconds, method, ...) end

---@param degrees_a_second dee.Point About the world's axes.
---@param method? string
function Body:set_spin(degrees_a_second, method, ...) end

---@param keys dee.BodySettings
---@param method? string
function Body:set(keys, method, ...) end

---A key of `set`, at once. Both results are nil if this kind of body lacks it.
---@param key string
---@return any present what the rules last set, or else the type's
---@return any declared the type's
function Body:get(key) end

---Permits or forbids one of a character's modes.
---@param mode string
---@param allowed boolean
---@param method? string
function Body:allow(mode, allowed, method, ...) end

---Each of its modes, with whether it is allowed, at once.
---@return table<string, boolean>
function Body:modes() end

---Takes a seat, from any distance. Refused if the seat is taken.
---@param carrier dee.Entity
---@param seat? string By default the first that is free, beginning with the one that steers.
---@param method? string
function Body:sit(carrier, seat, method, ...) end

---Leaves its seat for a free spot beside it.
---@param method? string
function Body:stand(method, ...) end

---Makes it move with another body, and collide with nothing.
---@param carrier dee.Entity
---@param attachment? dee.Attachment
---@param method? string
function Body:attach(carrier, attachment, method, ...) end

---@param options? { velocity: dee.Point? } In world axes.
---@param method? string
function Body:detach(options, method, ...) end

---Whoever is in one of its seats, at once.
---@param seat string
---@return dee.Entity?
function Body:rider(seat) end

---All that sit on it or are attached to it, at once.
---@return dee.Entity[]
function Body:riders() end

---What it sits on or is attached to, at once.
---@return dee.Entity? carrier
---@return string? seat nil if it is attached
function Body:carrier() end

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

---Only within `arc` degrees, centred on its facing. With `sight`, only what it has a clear line to.
---@param ball { radius: number, from?: dee.Point, arc?: number, sight?: boolean }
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
---@field has_terrain boolean
---@field look dee.WorldLook
local World = {}

---The height of the land, as sculpted. It is 0 in a world with no terrain.
---@param x number
---@param z number
---@return number
function World:height(x, z) end

---Changes the land, as part of this transaction.
---@param stroke dee.Sculpt
function World:sculpt(stroke) end

---The time of day, from 0 to 24.
---@return number
function World:hour() end

---@param hour number From 0 to 24.
function World:set_hour(hour) end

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
---@field shown_name string Its name or, while that is hidden, its alias.
---@field guest boolean It has no password.
---@field role dee.Role
---@field trust number From 0 to 1.
---@field muted boolean
---@field banned boolean
---@field name_approved boolean
---@field locale string The language that its player reads, such as "pl-PL".
local Account = {}

---@param by dee.Entity
---@param reason string
---@return boolean counts
---@return string? why_not
function Account:report(by, reason) end

---@return { by: string, reason: string, time: number }[] reports The open ones, oldest first.
function Account:reports() end

function Account:close_reports() end

---Its last ten lines in the log that moderators read.
---@param time? number Later lines are left out.
---@return string[]
function Account:chat_lines(time) end

---Sets whether its name is hidden until it is approved.
---@param required boolean
function Account:require_name_approval(required) end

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

---Takes away its password and its role, and keeps it closed until a token of its name opens it.
function Account:forget_password() end

---Adds a line to the log that moderators read.
---@param channel string
---@param text string
function Account:log_chat(channel, text) end
