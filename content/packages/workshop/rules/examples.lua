-- Scripts to start from, which the editor offers for an object that has none.

local DOOR = [[
-- Slides up for those on the list, and shuts again.
local GUESTS = { ada = true, bob = true }

function on_use(me, visitor)
  if not (visitor.is_owner or GUESTS[visitor.name]) then
    me:say("Sorry, " .. visitor.name .. ". You are not on the list.")
  elseif not me.state.shut_at then
    me.state.shut_at = me.position
    me:move(0, 2.7, 0)
    me:every(4)
  end
end

-- It cannot shut on someone, so it tries until it is down.
function on_timer(me)
  local at = me.state.shut_at
  if me.position.y > at.y + 1 then
    me:move_to(at.x, at.y, at.z)
  else
    me.state.shut_at = nil
    me:cancel()
  end
end

function on_start(me)
  if me.state.shut_at then
    me:every(4)
  end
end
]]

local VENDING_MACHINE = [[
-- Name another of your objects "Toy", and give it a price under Share.
function on_start(me)
  me:offer({ "Buy a toy", "Leave a tip" })
end

function on_use(me, visitor, option)
  if option == "Leave a tip" then
    me:charge(visitor, 1)
  else
    me:sell(visitor, "Toy")
  end
end

function on_pay(me, visitor, coins)
  me.state.takings = (me.state.takings or 0) + coins
  me:say("Thank you, " .. visitor.name .. "!")
end
]]

local PET = [[
-- Potters about, greets visitors, and comes when it is called.
function on_start(me)
  me:restyle({ color = "#e08a3c" })
  me:advertise("fun")
  me:every(10)
end

function on_timer(me)
  me:move(math.random(-1, 1), 0, math.random(-1, 1))
end

function on_enter(me, visitor)
  me:say("Woof, " .. visitor.name .. "!")
end

function on_hear(me, visitor, text)
  local at = visitor.position
  if at and text:lower():find(me.name:lower(), 1, true) then
    me:move_to(at.x + (at.x > 1 and -1 or 1), 0, at.z)
  end
end

function on_use(me)
  me:say("Purr.")
  me:every(10) -- starts the wait again, so that it stays to be stroked
end
]]

local QUIZ = [[
-- Asks each question in turn, and counts the winners.
local QUESTIONS = {
  { "How many legs has a spider?", { "6", "8", "10" }, "8" },
  { "Which is largest?", { "The Moon", "The Earth", "The Sun" }, "The Sun" },
}

function on_use(me, visitor)
  me:ask(visitor, QUESTIONS[1][1], QUESTIONS[1][2])
end

function on_answer(me, visitor, choice, asked)
  for number, question in ipairs(QUESTIONS) do
    local following = QUESTIONS[number + 1]
    if question[1] == asked and choice ~= question[3] then
      me:tell(visitor, "Not quite. Try again!")
    elseif question[1] == asked and following then
      me:ask(visitor, following[1], following[2])
    elseif question[1] == asked then
      me.state.winners = (me.state.winners or 0) + 1
      me:say(visitor.name .. " is winner number " .. me.state.winners .. "!")
    end
  end
end
]]

return {
  { label = "Door with a guest list", source = DOOR },
  { label = "Vending machine", source = VENDING_MACHINE },
  { label = "Pet", source = PET },
  { label = "Quiz", source = QUIZ },
}
