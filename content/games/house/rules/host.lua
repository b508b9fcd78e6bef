-- The player, who looks after one home at a time: directs its residents, furnishes it, and is paid by their
-- mood.

local panels = require("lib.panels")

local PAY_EVERY_S = 60

---@class Host: CutawayViewer, Maker, FreeTalker
---@field plot Home
---@field minding Home? their plot, while they are playing
---@field lot Home? the one that they own
---@field chosen Resident?
---@field directing string
local Host = dee.class("Host", {
  mixins = { "CutawayViewer", "Maker", "FreeTalker" },
  fields = {
    coins = { default = 600 },
    minding = { type = "entity", index = true },
    lot = { type = "entity", see = "owner" },
    chosen = { type = "entity", see = "owner" },
    directing = { default = "nobody", see = "owner" },
  },
})

function Host:on_join()
  self:look_after(self.plot or dee.find("family_home") --[[@as Home]])
  dee.open(self, "family")
  dee.open(self, "purse")
  self:every(PAY_EVERY_S, "collect_wage")
  self:tell("The happier your household, the more you earn. Look under Household, and shop under Build.")
  self:tell("Choose a resident to direct them, and then choose what they should use.")
end

function Host:on_quit()
  self.minding = nil
  self:choose(nil)
  self:cancel("collect_wage")
end

---The family's home is everyone's, so nobody's own objects go there.
---@return Home?
function Host:creation_site()
  return self.lot
end

function Host:show_catalogue()
  dee.open(self, "catalogue")
end

function Host:hide_catalogue()
  dee.close(self, "catalogue")
end

function Host:collect_wage()
  self:earn(self.plot:wage())
end

---@param home Home
function Host:look_after(home)
  if self.plot ~= home then
    self:leave_plot()
  end
  self.plot, self.minding = home, home
  self:choose(home:residents()[1])
end

---@return Resident?
function Host:directed()
  return self.chosen and self.chosen:exists() and self.chosen or nil
end

---@param resident Resident?
function Host:choose(resident)
  local before = self:directed()
  if before then
    before.directors = before.directors - 1
  end
  if resident then
    resident.directors = resident.directors + 1
  end
  self.chosen, self.directing = resident, resident and resident.called or "nobody"
end

---@param deed string
---@param subject dee.Entity
function Host:on_deed(deed, subject)
  if deed ~= "furnish" then
    return
  end
  subject.look:sound("place.wav")
  for _, resident in ipairs(self.plot:residents()) do
    if resident.wish == subject.type then
      resident:grant_wish(self)
    end
  end
end

Host:verb("household", {
  range = "self",
  key = "H",
  run = function(self)
    self:show(panels.household(self.plot))
  end,
})

Host:verb("next_resident", {
  label = "Next resident",
  range = "self",
  key = "Tab",
  run = function(self)
    local residents = self.plot:residents()
    for place, resident in ipairs(residents) do
      if resident == self.chosen then
        return self:choose(residents[place % #residents + 1])
      end
    end
    self:choose(residents[1])
  end,
})

dee.entity("host", {
  conceptual = "Host",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } }, speed = 4.5, jump = 4 },
  visual = {
    model = "resident.glb",
    color = "#9b6bd6",
    offset = { 0, -0.9, 0 },
    gaits = { idle = 0, walk = 1.6, run = 4.5 },
    camera = { mode = "top", distance = 20 },
    hud = { { field = "coins", label = "Coins" }, { field = "directing", label = "Directing" } },
    emotes = { wave = "wave", cheer = "cheer", dance = "dance", bow = "bow" },
    wardrobe = { colors = { "#9b6bd6", "#d6568c", "#2fa7a0", "#f08a24", "#3b4a6b" } },
  },
})
