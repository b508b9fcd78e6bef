dee.test("a count takes the reader's plural form", function(t)
  local ola, ada, fletcher = t:join("ola", { locale = "pl-PL" }), t:join("ada"), dee.find("fletcher")
  for _, count in ipairs({ 1, 3, 12, 22 }) do
    assert(ola:act(fletcher, "buy_arrows", { count = count }).ok)
    assert(ada:act(fletcher, "buy_arrows", { count = count }).ok)
  end
  t:equal(ola:messages(), { "1 strzała", "3 strzały", "12 strzał", "22 strzały" })
  t:equal(ada:messages(), { "1 arrow", "3 arrows", "12 arrows", "22 arrows" })
  t:equal(dee.account(ola.avatar).locale, "pl-PL")
end)

dee.test("a region falls back to its language, and then to the source", function(t)
  local fletcher = dee.find("fletcher")
  for name, case in pairs({
    bia = { "pt-BR", "Sua aljava está cheia.", "100 flechas" },
    rui = { "pt_PT", "A tua aljava está cheia.", "100 flechas" },
    uwe = { "de", "Your quiver is full.", "100 arrows" },
  }) do
    local player = t:join(name, { locale = case[1] })
    assert(player:act(fletcher, "buy_arrows", { count = 100 }).ok)
    t:equal(player:messages(), { case[3] })
    t:equal(player:act(fletcher, "buy_arrows").reason, case[2])
  end
end)

dee.test("a saved line is read in each language, also after a restart and a switch", function(t)
  local ola, ada, fletcher = t:join("ola", { locale = "pl" }), t:join("ada"), dee.find("fletcher")
  dee.open(ola.avatar, "ledger", fletcher)
  dee.open(ada.avatar, "ledger", fletcher)
  t:equal(ola:texts("ledger"), { "Jeszcze nic nie sprzedano.", "Kup strzały" })
  assert(ola:press("Kup strzały").ok)
  t:restart()
  t:equal(ola:texts("ledger"), { "1 strzała: kupuje ola.", "Kup strzały" })
  t:equal(ada:texts("ledger"), { "ola bought 1 arrow.", "Buy arrows" })
  ada:set_locale("pl")
  t:equal(ada:texts("ledger"), ola:texts("ledger"))
end)

dee.test("a sheet's line is said under a translated label", function(t)
  local ola, ada = t:join("ola", { locale = "pl" }), t:join("ada")
  assert(ada:act(dee.find("fletcher"), "gossip").ok)
  t:equal(ola:messages(), { "stary łuczarz: Będzie padać." })
  t:equal(ada:messages(), { "old fletcher: It will rain." })
end)

dee.test("neither a fuzzy entry nor what a player typed is translated", function(t)
  local ola = t:join("ola", { locale = "pl" })
  assert(ola:act(dee.find("fletcher"), "echo", { words = "It will rain." }).ok)
  t:equal(ola:messages(), { "You said: It will rain." })
end)
