//! Players' scripts on real processes, played through the HTTP API.

use dee_tests::{Api, World, until};
use serde_json::json;

const GAME: &str = "avatar = 'player'\npackages = ['workshop']";
const RULES: &str = include_str!("../../../content/packages/workshop/example/rules/game.lua");
const CAT: &str = include_str!("../../../content/packages/workshop/example/brains/cat.lua");
const WORLD: &str = include_str!("../../../content/packages/workshop/example/worlds/main.lua");
const GREETER: &str = "function on_use(me, visitor)
    me.state.count = (me.state.count or 0) + 1
    me:say('Hello, ' .. visitor.name .. ' ' .. me.state.count)
end";
/// It takes few instructions, but each compares two long strings.
const SLOW: &str =
    "local a, b = ('\\0'):rep(16000), ('\\0'):rep(16000) for _ = 1, 100000 do local _ = a < b end";

#[test]
fn a_script_outlives_its_nodes_and_a_slow_one_is_paused_and_listed() {
    let files =
        [("game.toml", GAME), ("rules/game.lua", RULES), ("brains/cat.lua", CAT), ("worlds/main.lua", WORLD)];
    let world = World::start(&files, &[]);
    let ada = Api::stranger(&world).sign_up("ada");
    ada.get("/api/me");
    let act = |target: &str, verb: &str, args| {
        let id = world.eval(&format!("return {target}.id"));
        ada.send("POST", &format!("/api/entities/{id}/verbs/{verb}"), args)
    };
    let hears = |line: &str| until(line, || ada.get("/api/me").to_string().contains(line).then_some(()));
    let creation = "dee.all('Creation')[1]";
    act("dee.find('east')", "claim", json!({})).ok();
    act("dee.player('ada')", "create", json!({ "name": "Greeter", "at": [0.5, 0, -2] })).ok();
    let refusal = act(creation, "program", json!({ "source": "\nend" })).json.to_string();
    assert!(refusal.contains("line 2: "), "{refusal}");
    act(creation, "program", json!({ "source": GREETER })).ok();
    act(creation, "use", json!({})).ok();
    hears("(object) Greeter: Hello, ada 1");

    world.replace("brain-1");
    world.replace("conceptual");
    until("the verb to be taken", || (act(creation, "use", json!({})).status < 300).then_some(()));
    hears("(object) Greeter: Hello, ada 2");

    act(creation, "program", json!({ "source": SLOW })).ok();
    hears("ms of processor time");
    let owners = Api::with_role(&world, "moderator").get("/api/script-owners");
    assert_eq!(owners["items"][0]["account"], "ada");
    assert!(owners["items"][0]["instructions"].as_u64() > Some(2_000_000), "{owners}");
}
