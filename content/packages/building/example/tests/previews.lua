local site = require("tests.lib.site")

local function preview(player, args)
  assert(player:act(player.avatar, args.at and "preview_at" or "preview_span", args).ok)
  return player:texts("building_preview")[1]
end

dee.test("a preview costs nothing, blocks nobody, and builds what it shows", function(t)
  local ada, bob = site.owner(t), t:join("bob")
  t:equal(preview(ada, { tool = "furnish", kind = "sofa", at = { 5, 0, -5.5 } }), "This will cost 100 coins.")
  assert(bob:walk_to({ 5, 1, 0 }) and bob:walk_to({ 5, 1, -9 }))
  assert(ada:press("Turn").ok)
  t:restart()
  t:equal({ ada.avatar.coins, dee.count("sofa"), dee.count("plot_preview") }, { 1000, 0, 1 })
  assert(ada:sees(ada.avatar.building_preview) and ada:press("Confirm").ok)
  t:near(t:body(dee.all("sofa")[1]).position, { 5.5, 0.4, -5 }, 0.001)
  t:equal({ ada.avatar.coins, dee.count("plot_preview"), ada:texts("building_preview") }, { 900, 0 })
end)

dee.test("a preview says why not, and follows the plot and the purse", function(t)
  local ada = site.owner(t)
  t:equal(
    preview(ada, { tool = "draw_wall", from = { 5, 0, -5 }, to = { 9999999, 0, -5 } }),
    "That is outside the plot."
  )
  t:equal(
    preview(ada, { tool = "put_roof", kind = "slates", at = { -500, 0, 0 } }),
    "That is outside the plot."
  )
  t:equal(
    preview(ada, { tool = "draw_wall", from = { 5, 0, -8 }, to = { 5, 0, -3 } }),
    "This will cost 25 coins."
  )
  ada.avatar.coins = 7
  t:advance(1.1)
  t:equal(ada:texts("building_preview")[1], "That costs 25, and you have 7.")
  dee.find("east"):put("sofa", { 5, 0, -5.5 })
  t:advance(1.1)
  t:equal(ada:texts("building_preview")[1], "Furniture is in the way.")
  local reply = ada:act(ada.avatar, "preview_at", { tool = "furnish", kind = "player", at = { 5, 0, -5 } })
  t:equal(reply.reason, "That is not in the catalogue.")
end)

dee.test("a preview goes when it is cancelled, or its builder leaves", function(t)
  local ada = site.owner(t)
  site.room(0)
  t:equal(site.build(ada, "put_roof", "slates", 4, -7), "ok")
  t:equal(preview(ada, { tool = "remove_roof", at = { 4, 0, -7 } }), "You get back 84 coins.")
  assert(ada:press("Cancel").ok)
  t:equal({ dee.count("plot_preview"), dee.count("slates"), ada:panel().title }, { 0, 28, "Build" })
  preview(ada, { tool = "cut_doorway", at = { 4.5, 0, -4 } })
  ada:quit()
  t:advance(1.5)
  t:equal(dee.count("plot_preview"), 0)
end)
