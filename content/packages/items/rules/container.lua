-- Chests, barrels and the like: an inventory that stands in the world.

---@class Container: Inventory
local Container = dee.class("Container", { mixins = { "Inventory" } })

---@param actor dee.Entity
---@return boolean admitted
---@return string? reason
function Container:admits(actor)
  if dee.notify(self, "keeps_out", actor) then
    return false, "It is not yours."
  end
  return actor:is("Inventory")
end

---@param actor Inventory
function Container:show_contents(actor)
  local rows = {}
  local function add(item, detail, label, verb)
    local button = { label = label, entity = self, verb = verb, args = { item = item } }
    table.insert(rows, { text = item:shown_title(), detail = detail, buttons = { button } })
  end
  for _, item in ipairs(self:items()) do
    add(item, dee.text("inside"), "Take", "withdraw")
  end
  local text = #rows == 0 and "It is empty." or nil
  for _, item in ipairs(actor:items()) do
    if not item:stays_with_holder() then
      add(item, dee.text("yours"), "Put in", "deposit")
    end
  end
  actor:show({ title = self.look.label, text = text, rows = rows })
end

---@param self Container
---@param actor dee.Entity
local function admitted(self, actor)
  return self:admits(actor)
end

Container:verb("search", {
  when = admitted,
  run = function(self, actor)
    self:show_contents(actor)
    dee.notify(actor, "on_deed", "search", self, 1)
  end,
})

Container:verb("withdraw", {
  hidden = true,
  args = { item = { type = "entity", any = true } },
  when = admitted,
  run = function(self, actor, args)
    actor:pick_up_item(self:part_with(args.item), self)
  end,
})

Container:verb("deposit", {
  hidden = true,
  args = { item = { type = "entity", any = true } },
  when = admitted,
  run = function(self, actor, args)
    local item = actor:part_with(args.item)
    item:note_left_by(actor)
    self:stow(item)
    self:show_contents(actor)
  end,
})
