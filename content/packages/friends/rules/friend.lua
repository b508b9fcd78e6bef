-- Friends: a mutual list with presence, visits, and codes that prove two players know each other outside the
-- game.

local MOST_FRIENDS = 50
-- Past so many, a new friend is no longer remembered, and counts as no deed.
local MOST_MET = 1000
local CODE_LENGTH = 8
-- A player may get so many codes wrong at once, and then one more after each wait.
local WRONG_CODES, WRONG_CODE_WAIT_S = 5, 60
-- No vowels, so no words; and nothing that is misread, as 0 and O are.
local CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ23456789"

---@class Friend: Talker
---@field friends table<Friend, true>
---@field met dee.Entity[] everyone who has been its friend
---@field guessed_until number when its wrong codes will have been forgiven
---@field code string?
---@field code_lasts number seconds
local Friend = dee.class("Friend", {
  mixins = { "Talker" },
  fields = {
    friends = { default = {} },
    met = { default = {} },
    guessed_until = { default = 0 },
    code = { type = "string", index = true, see = "owner" },
    code_lasts = { default = 48 * 60 * 60, min = 1 },
  },
})

---@param avatar dee.Entity
---@return boolean
local function is_online(avatar)
  return dee.account(avatar).online
end

---@param other dee.Entity
---@return boolean
function Friend:is_friend(other)
  return self.friends[other] ~= nil
end

---@return Friend[] friends those online first
function Friend:list_friends()
  local list = {}
  for friend in pairs(self.friends) do
    table.insert(list, friend)
  end
  table.sort(list, function(a, b)
    return is_online(a) and not is_online(b)
  end)
  return list
end

---Parting and making up again is no new deed.
---@param other Friend
function Friend:meet(other)
  for _, known in ipairs(self.met) do
    if known == other then
      return
    end
  end
  if #self.met < MOST_MET then
    table.insert(self.met, other)
    dee.notify(self, "on_deed", "befriend", other, 1)
  end
end

---@param other Friend
function Friend:make_friends(other)
  if self:is_friend(other) then
    return
  end
  for one, another in pairs({ [self] = other, [other] = self }) do
    if #one:list_friends() >= MOST_FRIENDS then
      dee.refuse(dee.text("{name} has {n} friends already.", { name = one, n = MOST_FRIENDS }))
    end
    one.friends[another] = true
    one:tell(dee.text("You and {name} are now friends.", { name = another }))
    one:meet(another)
  end
end

---@param other Friend
function Friend:part_from(other)
  self.friends[other], self.confidants[other] = nil, nil
  other.friends[self], other.confidants[self] = nil, nil
end

---This counts as talking, so that coming and going cannot flood them.
---@param news string
function Friend:tell_friends(news)
  if next(self.friends) == nil or not self:spend_line() then
    return
  end
  for friend in pairs(self.friends) do
    if is_online(friend) then
      friend:tell(news)
    end
  end
end

function Friend:on_join()
  self:tell_friends(dee.text("{name} is online.", { name = self }))
end

function Friend:on_quit()
  self:tell_friends(dee.text("{name} has gone offline.", { name = self }))
end

function Friend:on_destroy()
  for _, friend in ipairs(self:list_friends()) do
    self:part_from(friend)
  end
end

function Friend:show_friends()
  local function button(label, verb, args)
    return { label = label, entity = self, verb = verb, args = args }
  end
  local rows = {}
  for _, friend in ipairs(self:list_friends()) do
    local online, buttons = is_online(friend), {}
    if online then
      table.insert(buttons, button("Visit", "visit", { friend = friend }))
    end
    if online and self:may_type_to(friend) then
      table.insert(buttons, button("Whisper", "whisper", { to = dee.account(friend).shown_name }))
    end
    table.insert(buttons, button("Unfriend", "unfriend", { friend = friend }))
    table.insert(
      rows,
      { text = friend.look.label, detail = online and "online" or "offline", buttons = buttons }
    )
  end
  table.insert(rows, {
    text = self.code and dee.text("Your code is {code}", { code = self.code })
      or "Know someone in real life?",
    buttons = { button("Make a code", "make_code"), button("Enter a code", "enter_code") },
  })
  self:show({ title = "Friends", rows = rows })
end

Friend:verb("friends", { range = "self", key = "F", run = Friend.show_friends })

Friend:verb("befriend", {
  label = "Ask to be friends",
  range = 15,
  cooldown = 30,
  when = function(self, actor)
    return self ~= actor and actor:is("Friend") and not self:is_friend(actor), "You are friends already."
  end,
  run = function(self, actor)
    local allowed, why_not = actor:spend_line()
    if not allowed then
      dee.refuse(why_not)
    end
    local text = dee.text("{name} wants to be your friend.", { name = actor })
    self:ask({ text = text, choices = { "Yes", "No" } }, actor, "hear_friend_answer")
  end,
})

---@param other Friend
---@param choice string
function Friend:hear_friend_answer(other, choice)
  if choice == "Yes" then
    self:make_friends(other)
  end
end

---@param friend dee.Entity whatever a client named
function Friend:require_friend(friend)
  if not self:is_friend(friend) then
    dee.refuse("They are not your friend.")
  end
end

Friend:verb("unfriend", {
  range = "self",
  hidden = true,
  args = { friend = { type = "entity", any = true } },
  run = function(self, _, args)
    self:require_friend(args.friend)
    self:part_from(args.friend)
    self:show_friends()
  end,
})

Friend:verb("visit", {
  range = "self",
  hidden = true,
  cooldown = 3,
  args = { friend = { type = "entity", any = true } },
  run = function(self, _, args)
    self:require_friend(args.friend)
    if not is_online(args.friend) then
      dee.refuse("They are offline.")
    end
    dee.notify(self, "on_visit", args.friend)
    self.body:move_to(args.friend)
    self:show(nil)
    dee.notify(self, "on_deed", "visit", args.friend, 1)
  end,
})

---@return string code one that nobody holds
local function new_code()
  local code = ("."):rep(CODE_LENGTH):gsub(".", function()
    local index = dee.random(#CODE_LETTERS)
    return CODE_LETTERS:sub(index, index)
  end)
  return #dee.where("Friend", "code", code) == 0 and code or new_code()
end

function Friend:forget_code()
  self:cancel("forget_code")
  self.code = nil
end

Friend:verb("make_code", {
  range = "self",
  hidden = true,
  run = function(self)
    self:forget_code()
    self.code = new_code()
    self:after(self.code_lasts, "forget_code")
    self:show_friends()
  end,
})

---A refusal undoes its verb, so wrong codes are counted here.
---@param _ dee.Entity
---@param verb string
function Friend:on_refused(_, verb)
  if verb == "enter_code" and self:may_guess() then
    self.guessed_until = math.max(self.guessed_until, dee.now()) + WRONG_CODE_WAIT_S
  end
end

---@return boolean allowed
---@return string why_not
function Friend:may_guess()
  local allowed = self.guessed_until <= dee.now() + (WRONG_CODES - 1) * WRONG_CODE_WAIT_S
  return allowed, "Too many wrong codes. Try again in a minute."
end

Friend:verb("enter_code", {
  range = "self",
  hidden = true,
  args = { code = { type = "string", max_length = 4 * CODE_LENGTH } },
  when = Friend.may_guess,
  run = function(self, _, args)
    local maker = dee.where("Friend", "code", (args.code:upper():gsub("[%s-]", "")))[1]
    if not maker then
      return dee.refuse("That code is wrong, used or too old.")
    elseif maker == self then
      dee.refuse("That is your own code. Give it to a friend.")
    end
    maker:forget_code()
    self:make_friends(maker)
    self.confidants[maker], maker.confidants[self] = true, true
    self:show_friends()
  end,
})
