//! Edit mode: placing, moving, deleting, undoing, and writing the world out.

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_client_protocol::message::ToClient;
use dee_model::ids::EntityId;
use dee_model::interface::built_in::EDIT;
use dee_model::space::Vector;
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

const RULES: &str = r#"
dee.class("Sign", { fields = { text = { default = "" }, notes = { default = {} } } })
dee.entity("sign", { conceptual = "Sign", visual = { shape = { ball = 1 } } })
dee.entity("bank", { conceptual = "Sign" })
"#;
const WORLD: &str = r#"
dee.place("bank", "bank", {})
dee.place("post", "wall", { at = { 0, 1.5, 9 }, yaw = 30 })
dee.place("sign", "sign", { at = { 1, 1, 1 }, fields = { text = "\"]] é\n\\", notes = { 1.5, ["end"] = true } } })
dee.place("swing", "crate", { at = { 0, 1, 7 }, joints = { { to = "post", kind = "rope", length = 3 } } })
"#;

struct Designer(Rig, EntityId);

impl Designer {
    fn new(world: &str) -> Self {
        let mut rig = Rig::new(RULES, world);
        let avatar = rig.join(1, "ada");
        rig.eval(r#"dee.account(dee.player("ada")):set_role("designer")"#);
        Self(rig, avatar)
    }

    fn ask(&mut self, what: &str, args: &[(&str, Value)]) -> Result<(), String> {
        self.0.act(1, self.1, EDIT, &[args, &[("do", what.into())]].concat())
    }

    fn place(&mut self, entity_type: &str, x: f64, yaw: f64) -> Result<(), String> {
        let at = Value::Vector(Vector::new(x, 1.5, 0.0));
        self.ask("place", &[("type", entity_type.into()), ("at", at), ("yaw", Value::Number(yaw))])
    }

    fn change(&mut self, what: &str, name: &str, x: f64) {
        let (entity, at) = (Value::Entity(self.0.id(name)), Value::Vector(Vector::new(x, 0.0, 0.0)));
        self.ask(what, &[("entity", entity), ("at", at), ("yaw", Value::Number(90.0))]).unwrap();
    }

    fn export(&mut self) -> String {
        self.ask("export", &[]).unwrap();
        let Some(ToClient::Export { world, lua }) = self.0.take_client_messages(1).pop() else {
            panic!("there is no export")
        };
        assert_eq!(world, "main");
        lua
    }

    /// Each type's bodies, as the store has them.
    fn bodies(&mut self) -> Vec<String> {
        let mut bodies = Vec::new();
        for entity_type in ["wall", "sign", "crate"] {
            let command = dee_admin_protocol::RulesRequest::InspectType(entity_type.into());
            let Ok(dee_admin_protocol::AdminReply::Entities(views)) = self.0.command(command) else {
                panic!()
            };
            bodies.extend(views.iter().map(|it| {
                format!("{entity_type} {:?} {:?}", it.fields, it.body.as_ref().map(|it| it.position))
            }));
        }
        bodies.sort();
        bodies
    }
}

#[test]
fn a_room_that_is_built_and_exported_comes_out_the_same_in_a_fresh_world() {
    let mut ada = Designer::new(WORLD);
    ada.place("wall", -2.25, 90.0).unwrap();
    ada.place("wall", 2.25, -15.0).unwrap();
    ada.change("move", "sign", 8.0);
    ada.0.restart();
    ada.0.join(1, "ada");
    let lua = ada.export();
    assert_contains(&lua, r#"dee.place("post", "wall", { at = { 0, 1.5, 9 }, yaw = 30 })"#);
    assert_contains(&lua, r#""wall", { at = { 2.25, 1.5, 0 }, yaw = -15 })"#);
    let mut fresh = Designer::new(&lua);
    assert_eq!(fresh.bodies(), ada.bodies());
    assert_eq!(fresh.export(), lua);
}

#[test]
fn an_export_put_back_into_its_own_game_doubles_nothing_and_the_file_rules_again() {
    let mut ada = Designer::new(WORLD);
    ada.place("wall", 5.0, 0.0).unwrap();
    ada.change("delete", "post", 0.0);
    ada.change("move", "sign", 8.0);
    let (lua, before) = (ada.export(), ada.bodies());
    ada.0.save("worlds/main.lua", &lua).unwrap();
    assert_eq!(ada.bodies(), before);
    let edited = lua.replace("{ 8, 0, 0 }", "{ 7, 0, 0 }").replace("{ 5, 1.5, 0 }", "{ 6, 1.5, 0 }");
    ada.0.save("worlds/main.lua", &edited).unwrap();
    assert_eq!(ada.export(), edited);
}

#[test]
fn an_export_leaves_out_what_on_spawn_makes_again() {
    const RULES: &str = "local Yard = dee.class('Yard')
        function Yard:on_spawn()
          dee.spawn('wall', { name = self.name and self.name .. '_gate', at = { 0, 1, 20 } })
          self:stock()
        end
        function Yard:stock() dee.spawn('pallet', { at = { dee.random(9), 1, 9 } }) end
        dee.entity('yard', { extends = 'wall', conceptual = 'Yard' })
        local Pallet = dee.class('Pallet')
        function Pallet:on_spawn() dee.spawn('crate', { at = { 3, 1, 3 } }) end
        dee.entity('pallet', { extends = 'wall', conceptual = 'Pallet' })";
    let count = |rig: &mut Rig| rig.eval("dee.count('wall'), dee.count('pallet'), dee.count('crate')");
    let mut rig = Rig::new(RULES, "dee.place('yard', 'yard', { at = { 0, 1, 0 } })");
    rig.eval("dee.spawn('crate', { at = { 7, 1, 7 } }) dee.spawn('pallet', { at = { 0, 1, -30 } })");
    rig.eval("dee.spawn('wall', { name = 'fence', at = { 0, 1, -9 } })");
    let before = count(&mut rig);
    let Ok(AdminReply::Files(files)) = rig.ask(RulesRequest::ExportWorld("main".into())) else { panic!() };
    assert_contains(&files[0].text, "{ 7, 1, 7 }");
    assert_eq!(count(&mut Rig::new(RULES, &files[0].text)), before);

    let loose =
        rig.eval("local crate = dee.all('crate')[2] dee.spawn('crate', { holder = crate }) return crate.id");
    let before = count(&mut rig);
    rig.save("worlds/main.lua", &files[0].text).unwrap();
    assert_eq!(
        (count(&mut rig), rig.eval(&format!("#dee.find('crate_{loose}'):contents()"))),
        (before, json!(1))
    );
}

#[test]
fn edits_are_undone_in_reverse_even_past_a_deletion() {
    let mut ada = Designer::new(WORLD);
    let before = ada.bodies();
    ada.place("crate", 5.0, 0.0).unwrap();
    ada.change("move", "sign", 8.0);
    ada.change("delete", "sign", 0.0);
    assert_eq!(ada.0.eval(r#"return dee.count("sign")"#), json!(0));
    (0..3).for_each(|_| ada.ask("undo", &[]).unwrap());
    assert_eq!(ada.bodies(), before);
    ada.0.save("worlds/main.lua", &WORLD.replace("{ 1, 1, 1 }", "{ 2, 2, 2 }")).unwrap();
    assert_contains(&ada.export(), r#""sign", { at = { 2, 2, 2 }"#);
    assert_eq!(ada.ask("undo", &[]), Err("There is nothing to undo.".into()));
}

#[test]
fn only_a_designer_edits_and_never_another_player() {
    let mut ada = Designer::new(WORLD);
    let bob = ada.0.join(2, "bob");
    for what in ["begin", "export", "undo"] {
        assert_eq!(
            ada.0.act(2, bob, EDIT, &[("do", what.into())]),
            Err("Only a designer can edit the world.".into())
        );
    }
    assert_contains(&ada.ask("delete", &[("entity", Value::Entity(bob))]).unwrap_err(), "cannot be edited");
    assert_contains(&ada.place("wal", 0.0, 0.0).unwrap_err(), "did you mean \"wall\"");
    assert_contains(&ada.place("bank", 0.0, 0.0).unwrap_err(), "has no body");
    assert_contains(&ada.place("wall", f64::NAN, 0.0).unwrap_err(), "at");
}
