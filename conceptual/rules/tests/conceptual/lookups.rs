//! Finding entities without scanning the world.

use dee_cluster_protocol::message::ToConceptual;
use dee_model::ids::ConnectionId;
use serde_json::json;

use crate::rig::Rig;

const RULES: &str = r#"
dee.class("Plot", { fields = {
  size = { type = "integer", default = 1, index = true }, owner = { type = "entity", index = true }, soil = { default = "clay" },
} })
dee.entity("plot", { conceptual = "Plot" })
dee.entity("field", { extends = "wall", conceptual = "Plot", fields = { size = 2 } })
"#;

/// Fails unless the index agrees with a scan.
const AGREES: &str = "for size = 0, 4 do
  local found, at = dee.where('Plot', 'size', size), 0
  for _, plot in ipairs(dee.all('Plot')) do
    if plot.size == size then at = at + 1 assert(found[at] == plot) end
  end
  assert(at == #found)
end";

#[test]
fn an_index_agrees_with_a_scan_through_writes_undoing_reloads_and_restarts() {
    let mut rig = Rig::new(RULES, "");
    let churn = "for _ = 1, 20 do
        dee.spawn(dee.random(2) == 1 and 'plot' or 'field')
        local all = dee.all('Plot')
        local plot = all[dee.random(#all)]
        if dee.random(3) == 1 then plot:destroy() else plot.size = dee.random(0, 4) end
      end";
    let migrating =
        "{ version = 2, migrate = { [2] = function(old) old.size = 4 - old.size return old end }, fields";
    let edits = [("default = 1", "default = 3"), ("1, index = true", "1"), ("", ""), ("{ fields", migrating)];
    for (from, to) in edits {
        rig.eval(churn);
        rig.refuses(&format!("{churn} error('no')"), "no");
        assert!(
            rig.save("rules/game.lua", &RULES.replace("size = {", "area = {").replace("size = 2", ""))
                .is_err()
        );
        rig.save("rules/game.lua", &RULES.replacen(from, to, 1)).unwrap();
        if to != "1" {
            rig.eval(AGREES);
            rig.restart();
            rig.eval(AGREES);
        }
    }
}

#[test]
fn a_look_up_costs_the_same_however_many_others_there_are() {
    let mut rig = Rig::new(RULES, "");
    rig.join(1, "ada");
    rig.eval("for _ = 1, 5000 do dee.spawn('plot') end dee.spawn('plot').owner = dee.player('ada')");
    // A scan for each would be far over the budget.
    let lua = "local found = 0 for _ = 1, 5000 do
        found = found + #dee.where('Plot', 'owner', dee.player('ada')) + dee.count('Plot') end return found";
    assert_eq!(rig.eval(lua), 5000 * 5002);
    assert_eq!(rig.eval("#dee.where('plot', 'owner', nil)"), 5000);
}

#[test]
fn players_are_those_who_are_in_the_world() {
    let mut rig = Rig::new(RULES, "");
    let (_, bob) = (rig.join(1, "ada"), rig.join(2, "bob"));
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: true });
    rig.restart();
    assert_eq!(rig.eval("dee.players()"), json!([{ "id": bob }]));
}

#[test]
fn types_describe_themselves() {
    let mut rig = Rig::new(RULES, "");
    let field = json!({ "name": "field", "label": "field", "fields": { "size": 2, "soil": "clay" }, "size": [4, 3, 1] });
    assert_eq!(rig.eval("dee.type('field')"), field);
    assert_eq!(rig.eval("{ dee.types('Plot'), dee.type('moat') == nil }"), json!([["field", "plot"], true]));
    for (lua, reason) in [
        ("dee.where('Plot', 'soil', 'clay')", "Plot.soil has no index"),
        ("dee.where('Plot', 'sise', 1)", "did you mean \"size\"?"),
        ("dee.where('Plot', 'size', 'big')", "never \"big\""),
    ] {
        rig.refuses(lua, reason);
    }
}
