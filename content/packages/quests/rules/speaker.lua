-- Characters who talk, by walking a player through a dialogue tree.

local quests = require("quests.quests")

---@class Speaker: dee.Class
---@field dialogue string the name of its tree
local Speaker = dee.class("Speaker", { fields = { dialogue = { type = "string" } } })

---Files load in any order, so this is the first time that the quests which its tree names can be looked for.
function Speaker:on_spawn()
  local what = ("the dialogue %q"):format(self.dialogue)
  for _, node in pairs(self.dialogue and self:dialogue_tree() or {}) do
    for _, choice in ipairs(node) do
      for _, key in ipairs({ "starts", "during", "after" }) do
        quests.check_name(what, key, choice[key])
      end
      if choice.starts then
        quests.check_needs(choice.starts)
      end
    end
  end
end

---@return table<string, DialogueNode>
function Speaker:dialogue_tree()
  return quests.dialogues[self.dialogue] or error(("there is no dialogue %q"):format(self.dialogue))
end

---@param choice DialogueChoice
---@param player Quester
---@return boolean
function Speaker:allows_choice(choice, player)
  return (not choice.starts or player:can_start(choice.starts))
    and (not choice.during or player:is_on(choice.during))
    and (not choice.after or player:has_done(choice.after))
    and (not choice.when or choice.when(player, self))
end

---@param player Quester
---@param name string a node
function Speaker:speak(player, name)
  local node, choices = self:dialogue_tree()[name], {}
  for _, choice in ipairs(node) do
    if self:allows_choice(choice, player) then
      table.insert(choices, choice[1])
    end
  end
  local text = node.text
  if type(text) == "function" then
    text = text(player, self)
  end
  local dialog =
    { title = self.look.label, text = text, choices = #choices > 0 and choices or { "Goodbye." } }
  player:ask(dialog, self, "hear_choice", name)
end

---A question is saved, so the answer may come after the player's lot, or the tree itself, has changed.
---@param player Quester
---@param words string
---@param name string the node that was answered
function Speaker:hear_choice(player, words, name)
  if dee.notify(player, "may_act", self, "talk") == false then
    return
  end
  for _, choice in ipairs(self:dialogue_tree()[name] or {}) do
    if choice[1] == words and self:allows_choice(choice, player) then
      if choice.starts then
        player:start_quest(choice.starts)
      end
      if choice.run then
        choice.run(player, self)
      end
      if choice.to then
        self:speak(player, choice.to)
      end
      return
    end
  end
end

Speaker:verb("talk", {
  when = function(_, actor)
    return actor:is("Quester")
  end,
  run = function(self, player)
    player:did("talk", self)
    self:speak(player, "start")
  end,
})
