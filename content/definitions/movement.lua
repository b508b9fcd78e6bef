---@meta
-- Bodies' keys, movement modes, vehicles, seats and attachments.

---@alias dee.Key string One character, or a name such as "Enter", "F1", "Shift", "Ctrl" or "MouseLeft".

---The keys of a character that a mode can change.
---@class dee.Locomotion
---@field speed? number Of a character, or a vehicle's top speed.
---@field jump? number A character's upward speed as it leaves the ground.
---@field gravity? number A multiple of the world's: 0 for a projectile by default, and otherwise 1.
---@field step? number The highest ledge that a character walks up.
---@field slope? number The steepest that a character stands on.
---@field air_jumps? integer How often a character may jump again before it lands.
---@field swim? number A character's speed in water.
---@field climb? number A character's speed on a ladder.
---@field fly? boolean A character is free of gravity, and rises and sinks at its speed.
---@field face? "movement"|"aim" What a character turns toward.

---Keys that are laid over a character's while its player holds the mode.
---@class dee.Mode: dee.Locomotion
---@field key? dee.Key|false
---@field toggle? boolean One press turns it on, and the next off.
---@field shape? dee.Shape|false Its feet stay where they are.
---@field allowed? boolean False: it is forbidden until `body:allow` permits it.

---@class dee.BodySettings: dee.Locomotion
---@field friction? number
---@field restitution? number
---@field mass? number Of a mobile body or a vehicle.
---@field ccd? boolean A mobile body is swept, so that it cannot pass through others.
---@field solid? boolean A character blocks other characters.
---@field lifetime? number Of a projectile.
---@field acceleration? number Of a vehicle.
---@field turn? number The most degrees that a vehicle turns in a second.
---@field medium? "water"|"ladder"|false What fills a sensor.
---@field push? dee.Point|false The acceleration of whatever moves inside a sensor, in world axes.

---@class dee.Wheel
---@field at dee.Point Its hub, from the vehicle's centre.
---@field radius? number
---@field steers? boolean

---@class dee.Seat
---@field at? dee.Point Its rider's centre. Required, unless it is inherited.
---@field yaw? number
---@field steers? boolean Its rider controls this vehicle or character.

---@class dee.Dynamic: dee.BodySettings
---@field kind? "fixed"|"mobile"|"character"|"vehicle"|"hinge"|"slider"|"sensor"|"projectile"
---@field shape? dee.Shape
---@field axis? dee.Point Of a hinge or slider; up by default.
---@field pivot? dee.Point Of a hinge.
---@field layer? string
---@field ignores? string[] Layers that it passes through.
---@field modes? table<string, dee.Mode|false>|false Of a character.
---@field moves? "wheels"|"boat"|"air"|"submarine" Of a vehicle.
---@field wheels? dee.Wheel[]|false Of a vehicle. On wheels, there is one at each lower corner by default.
---@field seats? table<string, dee.Seat|false>|false

---@class dee.Attachment
---@field offset? dee.Point In the carrier's frame.
---@field yaw? number
---@field bone? string The part of the carrier's model that it is drawn on.

---@class dee.Pose
---@field position dee.Vector
---@field yaw number
---@field velocity dee.Vector

---What a verb with `aim = true` is given as `args.aim`.
---@class dee.Aim
---@field from dee.Vector The actor's centre.
---@field direction dee.Vector Its length is 1.
