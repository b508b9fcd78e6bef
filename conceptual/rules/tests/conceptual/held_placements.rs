//! What players hold, or have put in something, when a designer removes or changes it.

use dee_admin_protocol::RulesRequest;
use serde_json::{Value as Json, json};

use crate::rig::Rig;

const MAIN: &str = "worlds/main.lua";
const RULES: &str = r#"
dee.class("Gem", { fields = { count = { default = 1 }, shine = { default = 1 } } })
dee.entity("gem", { extends = "crate", conceptual = "Gem" })
local Chest = dee.class("Chest", { fields = { cursed = { default = false } } })
function Chest:on_spawn() dee.spawn("gem", { holder = self }) end
function Chest:on_destroy() assert(not self.cursed) end
dee.entity("chest", { extends = "wall", conceptual = "Chest" })
dee.entity("coffer", { extends = "chest" })
dee.entity("bank", { conceptual = "Chest" })
"#;
const RUBY: &str = "dee.place('ruby', 'gem', { at = { 1, 1, 1 }, fields = { count = 2 } })";
const CHEST: &str = "dee.place('chest', 'chest', { at = { 5, 1, 5 } })";
const DEPOSIT: &str = "dee.spawn('gem', { holder = dee.find('chest'), fields = { count = 40 } })";

/// Each gem's count, and the type of what holds it.
fn gems(rig: &mut Rig) -> Json {
    rig.eval(
        "local all = {}
        for _, gem in ipairs(dee.all('gem')) do
          all[#all + 1] = gem.count .. ' in ' .. (gem.holder and gem.holder.type or 'the world')
        end
        return table.concat(all, ', ')",
    )
}

fn with_ruby_in_hand() -> Rig {
    let mut rig = Rig::new(RULES, RUBY);
    rig.join(1, "ada");
    rig.eval("local ruby = dee.find('ruby') ruby:put_in(dee.player('ada')) ruby.count = 41");
    rig
}

#[test]
fn a_stack_in_hand_outlives_its_line_and_lets_the_line_come_back() {
    for world in ["", "dee.place('ruby', 'crate', { at = { 1, 1, 1 } })"] {
        let mut rig = with_ruby_in_hand();
        rig.save(MAIN, world).unwrap();
        rig.restart();
        assert_eq!(gems(&mut rig), "41 in player");
        rig.save(MAIN, RUBY).unwrap();
        assert_eq!(gems(&mut rig), "41 in player, 2 in the world");
    }
}

#[test]
fn a_stack_in_hand_is_migrated_by_the_reload_that_removes_its_line() {
    let mut rig = with_ruby_in_hand();
    rig.files.insert(MAIN.into(), String::new());
    rig.save(
        "rules/game.lua",
        &RULES.replace("count = { default = 1 }", "n = { default = 1, was = 'count' }"),
    )
    .unwrap();
    assert_eq!(rig.eval("dee.all('gem')[1].n"), json!(41));
}

#[test]
fn editing_a_line_leaves_what_a_player_has_made_of_it() {
    let mut rig = with_ruby_in_hand();
    rig.save(MAIN, &RUBY.replace("count = 2", "count = 3, shine = 9")).unwrap();
    assert_eq!(rig.eval("dee.find('ruby').count, dee.find('ruby').shine"), json!([41, 9]));
}

#[test]
fn a_removed_chest_takes_its_own_stock_and_leaves_what_players_put_in() {
    for (world, play, left) in [
        (CHEST, DEPOSIT, "40 in the world"),
        (CHEST, "dee.all('gem')[1].count = 7", "7 in the world"),
        (CHEST, &format!("{DEPOSIT}; dee.find('chest').cursed = true"), "40 in the world"),
        ("dee.place('chest', 'bank')", DEPOSIT, "40 in the world"),
        (CHEST, "local gem = dee.all('gem')[1] gem:drop() gem:put_in(dee.find('chest'))", "1 in the world"),
        (CHEST, "", ""),
    ] {
        let mut rig = Rig::new(RULES, world);
        rig.eval(&format!("{play}; return 0"));
        rig.restart();
        rig.save(MAIN, "").unwrap();
        assert_eq!(gems(&mut rig), left, "{play}");
    }
}

#[test]
fn a_retyped_chest_passes_on_what_players_put_in_if_the_new_one_is_a_chest_too() {
    for (entity_type, after) in [("coffer", "40 in coffer, 1 in coffer"), ("wall", "40 in the world")] {
        let mut rig = Rig::new(RULES, CHEST);
        rig.eval(DEPOSIT);
        rig.save(MAIN, &CHEST.replace("'chest', {", &format!("'{entity_type}', {{"))).unwrap();
        assert_eq!(gems(&mut rig), after);
    }
}

#[test]
fn destroying_a_holder_in_the_console_leaves_what_players_put_in() {
    let mut rig = Rig::new(RULES, CHEST);
    rig.join(1, "ada");
    rig.eval(&format!("{DEPOSIT}; dee.find('chest'):put_in(dee.player('ada'))"));
    let chest = rig.id("chest");
    rig.ask(RulesRequest::Destroy(chest)).unwrap();
    assert_eq!(gems(&mut rig), "1 in player, 40 in player");
}
