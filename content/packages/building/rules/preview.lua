-- A ghost of what a builder is about to build: blue if they may, and red if not. It has no body and costs
-- nothing. Its Build button uses the ordinary verb, which checks everything again.

local goods = require("items.goods")
local planners = require("building.planners")

local ALLOWED, FORBIDDEN = "#2f9bff80", "#ff453a80"
local CHECK_EVERY_S = 1
local LIFETIME_S = 300
local MOST_BOXES = 63 -- a look has 64 parts, and one is the model
local FURTHEST_M = 80 -- a ghost that is drawn any further from its plot would only mislead

---@class BuildPreview: dee.Class
---@field builder Builder
---@field plot Plot
---@field tool string the verb that builds it
---@field order table that verb's arguments
---@field origin dee.Vector its own position, from the plot's corner
---@field problem string?
---@field cost integer less any refund
---@field drawn string what its look was last made for
local BuildPreview = dee.class("BuildPreview", {
  fields = {
    builder = { type = "entity" },
    plot = { type = "entity" },
    tool = { default = "" },
    order = { default = {} },
    origin = { type = "vector" },
    problem = { type = "string" },
    cost = { type = "integer", default = 0 },
    drawn = { default = "" },
  },
})

function BuildPreview:on_spawn()
  self:every(CHECK_EVERY_S, "refresh")
  self:after(LIFETIME_S, "lapse")
end

function BuildPreview:lapse()
  self:destroy()
end

---@param plan Plan
function BuildPreview:draw(plan)
  local parts, color = {}, self.problem and FORBIDDEN or ALLOWED
  for index = 1, math.min(#plan.outline, MOST_BOXES) do
    local box = plan.outline[index]
    local size = { box.size[1], math.max(box.size[2], 0.1), box.size[3] }
    if (box.at - self.origin):length() < FURTHEST_M and math.max(size[1], size[3]) < 2 * FURTHEST_M then
      parts[#parts + 1] =
        { shape = { box = size }, offset = box.at - self.origin, yaw = box.yaw, color = color }
    end
  end
  local look = self.tool == "furnish" and parts[1] and dee.type(self.order.kind).fields.preview_look
  if look and look.model then
    local foot = parts[1].offset - { 0, plan.outline[1].size[2] / 2, 0 }
    parts[2] =
      { model = look.model, color = look.color, scale = look.scale, offset = foot, yaw = parts[1].yaw }
  end
  parts[1] = parts[1] or { shape = { box = { 0.5, 0.5, 0.5 } }, color = color }
  self.look:set({ parts = false })
  self.look:set({ parts = parts })
end

---The plot and the builder's purse may change while the ghost stands.
function BuildPreview:refresh()
  local builder, kind = self.builder, self.order.kind
  local account = builder:exists() and dee.account(builder)
  local is_here = account == nil or (account and account.online)
  if not is_here or builder:building_site() ~= self.plot or (kind and not dee.type(kind)) then
    return self:destroy()
  end
  local order = builder:order_from(self.order)
  local plan = planners[self.tool](self.plot, order)
  local cost = plan.cost
    + (self.tool == "furnish" and dee.type(kind).fields.price or 0)
    - plan:refund_for(builder)
  if cost > builder.coins then
    plan:forbid(
      dee.text("That costs {price}, and you have {coins}.", { price = cost, coins = builder.coins })
    )
  end
  local drawn = ("%s %d %d %d"):format(plan.problem, cost, order.storey, #plan.outline)
  if drawn ~= self.drawn then
    self.drawn, self.problem, self.cost = drawn, plan.problem, cost
    self:draw(plan)
  end
end

-- The type is not opaque, so clicks go through it.
dee.entity("plot_preview", { conceptual = "BuildPreview", visual = { color = ALLOWED, label = "Preview" } })

dee.screen("building_preview", {
  anchor = "right",
  draw = function(builder, preview)
    local order, cost = preview.order, preview.cost
    local function again(label, at, yaw)
      local args = { tool = preview.tool, kind = order.kind, at = at, yaw = yaw }
      return {
        button = label,
        entity = builder,
        verb = order.at and "preview_at" or "preview_span",
        args = args,
      }
    end
    local price = cost < 0 and "You get back {coins}." or "This will cost {coins}."
    local verdict = preview.problem or dee.text(price, { coins = goods.coins(math.abs(cost)) })
    local buttons = {
      {
        button = "Confirm",
        entity = builder,
        verb = preview.tool,
        args = order,
        disabled = preview.problem ~= nil,
      },
      preview.tool == "furnish" and again("Turn", order.at, (order.yaw + 90) % 360),
      again("Move", nil, order.yaw),
      { button = "Cancel", entity = builder, verb = "end_preview" },
    }
    return {
      column = {
        { text = verdict, color = preview.problem and "bad" or "good" },
        { grid = buttons, columns = 2, gap = 4 },
      },
      gap = 6,
      padding = 10,
      radius = 12,
      width = 210,
      align = "stretch",
      background = "panel",
    }
  end,
})
