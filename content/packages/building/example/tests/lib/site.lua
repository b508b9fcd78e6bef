-- Ada owns x from 0 to 10 and z from -12 to -2, and has 1,000 coins.

local site = {}

function site.owner(t)
  local ada = t:join("ada")
  assert(ada:act(dee.find("east"), "claim").ok)
  ada.avatar.coins = 1000
  return ada
end

---Uses a verb with one point or two, each an x and a z, and returns "ok" or the refusal.
function site.build(player, verb, kind, x, z, far_x, far_z)
  local args = far_x and { from = { x, 0, z }, to = { far_x, 0, far_z } } or { at = { x, 0, z } }
  args.kind = kind
  local reply = player:act(player.avatar, verb, args)
  return reply.ok and "ok" or reply.reason
end

function site.choose_storey(player, storey)
  assert(player:act(player.avatar, "choose_storey", { storey = storey }).ok)
end

---Free walls round x from 2 to 6 and z from -11 to -4.
function site.room(storey)
  local corners = { { 2, 0, -4 }, { 6, 0, -4 }, { 6, 0, -11 }, { 2, 0, -11 } }
  for index, corner in ipairs(corners) do
    dee.find("east"):draw_wall(corner, corners[index % 4 + 1], storey)
  end
end

return site
