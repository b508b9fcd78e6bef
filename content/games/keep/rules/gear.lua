-- What a knight can carry.

---Something that makes its wearer stronger or tougher.
---@class Gear: Item
---@field edge number added to the damage of a strike
---@field armour number added to health
local Gear =
  dee.class("Gear", { extends = "Item", fields = { edge = { default = 0 }, armour = { default = 0 } } })

---@param wearer Knight
function Gear:on_equip(wearer)
  wearer:refit()
end

Gear.on_unequip = Gear.on_equip

---@class Potion: Item
---@field heals number
local Potion = dee.class("Potion", { extends = "Item", fields = { heals = { default = 60 } } })

Potion:verb("drink", {
  range = "holder",
  key = "1",
  when = function(_, actor)
    return not actor.dead and actor.health < actor.max_health, "Save it for when you are hurt."
  end,
  run = function(self, actor)
    actor:heal(self.heals)
    actor.look:sound("drink.wav")
    self:deplete(1)
  end,
})

dee.class("Forage", { extends = "Item", mixins = { "Spawned" } })

---@param name string
---@param item { model: string?, class: string?, extends: string?, color: string?, fields: table }
local function item_type(name, item)
  local model, fields = (item.model or name) .. ".glb", item.fields
  if fields.slot then
    fields.part = { model = model, bone = fields.slot == "hand" and "hand_r" or "head" }
  end
  -- A hat is drawn from the neck, so on the ground it has further to come down.
  local offset = { 0, fields.slot == "hat" and -0.55 or -0.15, 0 }
  dee.entity(name, {
    extends = item.extends or "item",
    conceptual = item.class,
    fields = fields,
    visual = { model = model, offset = offset, color = item.color or "#ffffff" },
  })
end

item_type("sword", { class = "Gear", fields = { slot = "hand", edge = 15, value = 20 } })
item_type("six_shooter", {
  extends = "revolver",
  model = "revolver",
  fields = { slot = "hand", value = 60, sound = "revolver.wav" },
})
item_type("crank_gun", {
  extends = "machine_gun",
  model = "machine_gun",
  fields = { slot = "hand", value = 200, sound = "machine_gun.wav" },
})

item_type("wizard_hat", { class = "Gear", fields = { slot = "hat", armour = 10, value = 25 } })
item_type("helmet", { class = "Gear", fields = { slot = "hat", armour = 30, value = 45 } })
item_type("horned_helmet", { class = "Gear", fields = { slot = "hat", armour = 30, edge = 10, value = 110 } })
item_type("crown", { class = "Gear", fields = { slot = "hat", armour = 60, edge = 10, bound = true } })

item_type("potion", { class = "Potion", fields = { stack = 20, value = 8, use_verb = "drink" } })
item_type("glowcap", { class = "Forage", model = "mushroom", fields = { stack = 20, value = 17 } })
item_type("crypt_key", { model = "key", color = "#f6c33c", fields = { bound = true } })
