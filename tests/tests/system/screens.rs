//! Screens and languages in the text client and the players' API, and the title screen over HTTP.

use dee_client_protocol::message::ToClient;
use dee_model::wire;
use dee_tests::{Api, World, until};
use serde_json::{Value as Json, json};

use crate::text::{assert_in_order, typing};

const RULES: &str = r#"
local Smith = dee.class("Smith", { fields = {
  iron = { default = 3, see = "owner" },
  motto = { default = "", see = "owner" },
  worn = { default = "" },
} })
Smith:verb("work", { range = "self", run = function(self) dee.open(self, "forge", dee.find("forge")) end })
Smith:verb("wear", { range = "self", hidden = true, args = { dragged = { type = "string" } },
  run = function(self, _, args) self.worn = args.dragged end })

local Forge = dee.class("Forge", {})
Forge:verb("make", { range = "any", args = { recipe = { type = "string" } }, run = function(_, actor, args)
  if args.recipe == "anvil" then dee.refuse("That is too heavy.") end
  actor.iron = actor.iron - 1
end })
Forge:verb("order", { range = "any", run = function(_, actor, args)
  actor.motto = dee.text("{n} nail", { n = args.count }, "{n} nails") .. " " .. args.words .. " " .. args.colour
end, args = { words = { type = "string" }, count = { type = "integer" }, colour = { type = "string" } } })

dee.screen("forge", { title = "Forge", draw = function(smith)
  local function recipe(name)
    return { row = { name, { button = "Make", verb = "make", args = { recipe = name }, disabled = name == "crown" } } }
  end
  return { column = {
    { text = "Iron:", field = "iron" },
    recipe("sword"), recipe("anvil"), recipe("crown"),
    { tabs = {
      { title = "Orders", column = {
        { input = "words", label = "Words" },
        { slider = "count", label = "Count", min = 1, max = 9, step = 1, value = 1 },
        { choice = "colour", label = "Colour", options = { "red", "blue" }, value = "red" },
        { button = "Order", verb = "order" },
        smith.motto,
      } },
      { title = "Gear", row = {
        { slot = "helmet", label = "Helmet" },
        { slot = smith.worn ~= "" and smith.worn, label = "Head", entity = smith, verb = "wear" },
      } },
    } },
  } }
end })

dee.entity("smith", { conceptual = "Smith", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("forge", { conceptual = "Forge" })
"#;

const FRENCH: &str = r#"
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=(n > 1);\n"

msgid "Make"
msgstr "Forger"

msgid "That is too heavy."
msgstr "C'est trop lourd."

msgid "{n} nail"
msgid_plural "{n} nails"
msgstr[0] "{n} clou"
msgstr[1] "{n} clous"

msgid "{title} has closed."
msgstr "{title} est fermé."
"#;

fn smithy() -> World {
    let files = [
        ("game.toml", "title = 'Smithy'\navatar = 'smith'"),
        ("rules/smithy.lua", RULES),
        ("worlds/main.lua", "dee.place('forge', 'forge')"),
        ("locales/fr.po", FRENCH),
    ];
    World::start(&files, &[])
}

#[test]
fn a_screen_is_read_out_and_used_by_typing() {
    let world = smithy();
    let lines = [
        "work",
        "press make sword",
        "press make",
        "2",
        "3",
        "set words for the King",
        "5 12",
        "set count to 3",
        "set colour blue",
        "press order",
        "drag helmet to head",
        "screens",
        "close",
        "screens",
    ];
    let expected = [
        "Forge\n  Iron: 3\n  sword; 1. Make\n  anvil; 2. Make\n  crown; 3. Make (not now)\n  Tab: Orders\n",
        "  4. Words: [type here]\n  5. Count: [1] from 1 to 9\n  6. Colour: [red] / blue\n  7. Order\n",
        "  Tab: Gear\n  8. Helmet: slot; 9. Head: empty slot\n",
        "Iron: 2",
        "Which one?",
        "That is too heavy.",
        "That cannot be used now.",
        "Words: [for the King]",
        "Give a number from 1 to 9.",
        "Forge\n  3 nails for the King blue\n",
        "9. Head: slot",
        "Open: Forge.",
        "Forge has closed.",
        "No screen is open.",
    ];
    assert_in_order(&typing(&world, &[], &lines), &expected);
    assert_eq!(
        world.eval("local it = dee.player('ada') return it.worn, it.motto"),
        json!(["helmet", "3 nails for the King blue"])
    );

    let french = typing(
        &world,
        &["--locale", "fr_CA.UTF-8"],
        &["work", "press forger anvil", "close", "language en", "work"],
    );
    assert_in_order(
        &french,
        &["1. Forger", "3 clous for", "C'est trop lourd.", "Forge est fermé.", "1. Make"],
    );
}

fn widget<'a>(me: &'a Json, text: &str) -> &'a Json {
    let mut widgets = me["screens"][0]["widgets"].as_array().unwrap().iter();
    widgets.find(|it| it["text"] == text).unwrap_or_else(|| panic!("no {text} in {me}"))
}

#[test]
fn a_screen_is_read_and_used_over_http() {
    let world = smithy();
    let ada = Api::on_web(&world).sign_up("ada");
    let me = ada.submit(&ada.get("/api/me"), "work", json!({})).ok();
    assert_eq!(ada.follow(&ada.get("/api"), "screens")["items"], me["screens"]);
    assert_eq!(ada.follow(&me["screens"][0], "self")["title"], "Forge");
    ada.submit(widget(&me, "Make"), "press", json!({})).ok();
    until("the field follows", || ada.get("/api/me").to_string().contains("Iron: 2").then_some(()));
    let crown = &me["screens"][0]["widgets"][6];
    assert_eq!((&crown["disabled"], &crown["forms"]), (&json!(true), &json!([])));
    assert_eq!(widget(&me, "Colour")["options"], json!({ "red": "red", "blue": "blue" }));

    let me = ada.submit(widget(&me, "Order"), "press", json!({ "words": "please", "count": 2 })).ok();
    widget(&me, "2 nails please red");
    let me =
        ada.submit(widget(&me, "Head"), "drop", json!({ "dragged": widget(&me, "Helmet")["value"] })).ok();
    assert_eq!(widget(&me, "Head")["value"], "helmet");

    let french = ada.raw("GET", "/api/me", &[("accept-language", "en;q=0.5, de, fr-CA;q=0.8")], &[]).ok();
    assert_eq!([&french["locale"], &french["avatar"]["fields"]["motto"]], ["fr", "2 clous please red"]);
    let refused = ada.submit(widget(&french, "Forger"), "press", json!({ "recipe": "anvil" }));
    assert_eq!((refused.status, &refused.json["detail"]), (409, &json!("C'est trop lourd.")));
    assert_eq!(ada.submit(&me["screens"][0], "close", json!({})).ok()["screens"], json!([]));
    assert_eq!(ada.raw("DELETE", "/api/me/screens/forge", &[], &[]).status, 404);

    world.eval("dee.team(dee.player('ada'), 'red')");
    let detail =
        &Api::with_role(&world, "designer").get(&format!("/api/entities/{}", me["avatar"]["id"]))["detail"];
    assert_eq!([&detail["team"], &detail["fields"]["motto"]], ["red", "2 nails please red"]);
    assert_eq!(world.json(&["account", "export", "ada"])["locale"], "fr-CA");
}

#[test]
fn anyone_may_fetch_the_title_screen_and_only_its_assets() {
    let world = smithy();
    let web = Api::on_web(&world);
    let title = |path| match wire::decode(&web.raw("GET", path, &[], &[]).bytes).unwrap() {
        ToClient::Title(title) => title,
        other => panic!("{other:?}"),
    };
    assert_eq!(title("/title?locale=fr-FR").language.translate("Make"), "Forger");
    assert_eq!(title("/title").language.translate("Make"), "Make");

    let picture = include_bytes!("../../../conceptual/compiler/tests/compiler/fixtures/interlaced_2x3.png");
    std::fs::create_dir(world.game().join("assets")).unwrap();
    ["cover.png", "spoiler.png"]
        .iter()
        .for_each(|name| std::fs::write(world.game().join("assets").join(name), picture).unwrap());
    world.save("game.toml", "title = 'Smithy'\navatar = 'smith'\n[theme]\ntitle_picture = 'cover.png'");
    until("it is live", || title("/title").theme.title_picture.clone());
    let cover = web.raw("GET", "/title/assets/cover.png", &[], &[]);
    assert_eq!(cover.bytes, picture);
    let known = [("if-none-match", cover.headers["etag"].to_str().unwrap())];
    assert_eq!(web.raw("GET", "/title/assets/cover.png", &known, &[]).status, 304);
    assert_eq!(web.raw("GET", "/title/assets/spoiler.png", &[], &[]).status, 404);
}
