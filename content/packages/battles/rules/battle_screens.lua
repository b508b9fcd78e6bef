-- What a player in a battle sees. The moves are a window of their own, which is gone while a round plays.

---@param fighters Battler[]
---@param color string
---@return dee.Widget
local function roster(fighters, color)
  local rows = {}
  for _, fighter in ipairs(fighters) do
    table.insert(rows, { text = dee.text("{name}", { name = fighter }), text_size = 13 })
    table.insert(
      rows,
      { meter = true, entity = fighter, field = "health", max = "max_health", color = color }
    )
  end
  return { column = rows, gap = 2, width = 130, align = "stretch" }
end

dee.screen("battle_status", {
  anchor = "top",
  draw = function(fighter, battle)
    local side, news = battle.seats[fighter].side, {}
    for index, line in ipairs(battle.lines) do
      news[index] = { text = line, text_size = 13, color = index < #battle.lines and "muted" or "text" }
    end
    return {
      column = {
        {
          text = dee.text("Round {n}", { n = battle.round }),
          heading = true,
          text_size = 20,
          color = "accent",
        },
        { row = { roster(battle:members(side), "good"), roster(battle:members(3 - side), "bad") }, gap = 16 },
        { column = news, align = "center" },
      },
      align = "center",
      gap = 4,
      padding = { 14, 8 },
      background = "panel",
      border = "border",
    }
  end,
})

---@param foes Battler[]
---@return dee.Widget
local function target_choice(foes)
  local options = {}
  for index, foe in ipairs(foes) do
    options[index] = { label = dee.text("{rank}. {name}", { rank = index, name = foe }), value = foe.id }
  end
  return { choice = "target", label = "Target", options = options, value = foes[1].id }
end

dee.screen("battle_moves", {
  title = "Your move",
  closable = false,
  draw = function(fighter, battle)
    local buttons, foes = {}, battle:foes_of(fighter)
    for _, name in ipairs(fighter.battle_moves) do
      local move = dee.data.battle_moves[name]
      if move then
        local label, uses = dee.text(move.label or name), battle:uses_left(fighter, name)
        table.insert(buttons, {
          button = uses and dee.text("{move} ({n})", { move = label, n = uses }) or label,
          tooltip = move.text,
          disabled = not battle:may_use(fighter, name),
          verb = "battle_move",
          args = { move = name },
        })
      end
    end
    return {
      column = {
        {
          meter = true,
          entity = battle,
          field = "seconds_left",
          max = battle.round_seconds,
          color = "accent",
        },
        #foes > 1 and target_choice(foes),
        { grid = buttons, columns = 3, gap = 6 },
      },
      gap = 8,
      width = 320,
      align = "stretch",
    }
  end,
})
