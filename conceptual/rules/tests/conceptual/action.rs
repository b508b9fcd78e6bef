//! Modes, spin, aimed and held verbs, and `dee.poses`.

use dee_cluster_protocol::message::{ObservedPose, ReachInfo, ToConceptual};
use dee_cluster_protocol::record::{Action, Event, Probe, Sector};
use dee_model::body::ModeId;
use dee_model::catalog::Setting;
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::space::{Angles, Vector};
use dee_model::value::Value;
use serde_json::json;

use crate::rig::{NEAR, Rig, assert_contains};

const RULES: &str = r#"
local Hero = dee.class("Hero", { fields = { log = { default = {} } } })
local function note(self, entry) table.insert(self.log, entry) end
function Hero:on_mode(name, on) note(self, name .. (on and " on" or " off")) end
function Hero:heard(answer) note(self, { answer.yaw, answer.pitch, answer.roll }) end
Hero:verb("shoot", { range = "self", aim = true, hold = true, run = function(self, _, args) note(self, args) end })
Hero:verb("wave", { range = "self", run = function(self) note(self, dee.poses()) end })
Hero:verb("bow", { range = "self", duration = 2, aim = true,
  when = function() return dee.poses().actor ~= nil, "Where are you?" end,
  run = function(self, _, args) note(self, { dee.poses().actor.yaw, args.aim.direction }) end })
dee.entity("hero", { conceptual = "Hero", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } },
  modes = { sprint = { speed = 8 }, soar = { fly = true } } } })
dee.entity("cart", { dynamic = { kind = "vehicle", moves = "wheels", shape = { box = { 2, 1, 3 } }, turn = 45 } })
dee.entity("pond", { dynamic = { kind = "sensor", shape = { box = { 4, 2, 4 } }, medium = "water" } })
"#;

fn hero() -> (Rig, EntityId) {
    let mut rig = Rig::new(RULES, "dee.place('crate', 'crate', { at = { 5, 1, 5 } })");
    rig.save("game.toml", "avatar = 'hero'").unwrap();
    let ada = rig.join(1, "ada");
    (rig, ada)
}

fn take_log(rig: &mut Rig) -> serde_json::Value {
    let log = rig.eval("dee.player('ada').log");
    rig.eval("dee.player('ada').log = {}");
    log
}

fn facing_west() -> ReachInfo {
    let pose = ObservedPose {
        position: Vector::new(1.0, 2.0, 3.0),
        yaw: 90_f64.to_radians(),
        velocity: Vector::x(),
    };
    ReachInfo { actor: Some(pose), held: Some(1.5), ..NEAR }
}

#[test]
fn the_server_supplies_where_a_verb_is_aimed_from_and_how_long_it_was_held() {
    let (mut rig, ada) = hero();
    let shoot = |rig: &mut Rig, args: &[(&str, Value)], reach_info| {
        let act = rig.next_act(ada, "shoot", args);
        rig.act_from(1, act, reach_info).map(|()| take_log(rig)[0].clone())
    };
    let aim = |x, y, z| [("aim", Value::Vector(Vector::new(x, y, z)))];
    for length in [3.0, 1e300, 1e-300] {
        let expected = json!({ "aim": { "from": [1, 2, 3], "direction": [0, 1, 0] }, "held": 1.5 });
        assert_eq!(shoot(&mut rig, &aim(0.0, length, 0.0), facing_west()), Ok(expected));
    }
    for args in [&aim(0.0, 0.0, 0.0)[..], &[]] {
        let direction = &shoot(&mut rig, args, facing_west()).unwrap()["aim"]["direction"];
        assert!((direction[0].as_f64().unwrap() + 1.0).abs() < 1e-9, "{direction}");
    }
    let unseen = shoot(&mut rig, &[], NEAR).unwrap();
    assert_eq!(unseen, json!({ "aim": { "from": [0, 1, 0], "direction": [0, 0, -1] }, "held": 0 }));

    let forged =
        Value::record([("from", Value::Vector(Vector::x())), ("direction", Value::Vector(Vector::x()))]);
    assert_contains(&shoot(&mut rig, &[("aim", forged)], NEAR).unwrap_err(), "aim must be a direction");
    assert_contains(&shoot(&mut rig, &aim(f64::NAN, 0.0, 0.0), NEAR).unwrap_err(), "finite");
    assert_contains(
        &shoot(&mut rig, &[("held", Value::Integer(9))], NEAR).unwrap_err(),
        "no argument \"held\"",
    );
    assert_contains(&rig.act(1, ada, "wave", &aim(1.0, 0.0, 0.0)).unwrap_err(), "no argument \"aim\"");
}

#[test]
fn a_verb_s_handlers_have_its_poses_even_after_a_restart() {
    let (mut rig, ada) = hero();
    let act = rig.next_act(ada, "wave", &[]);
    rig.act_from(1, act, facing_west()).unwrap();
    assert_eq!(
        take_log(&mut rig),
        json!([{ "actor": { "position": [1, 2, 3], "yaw": 90, "velocity": [1, 0, 0] } }])
    );
    assert_eq!(rig.eval("next(dee.poses())"), json!(null));

    assert_eq!(rig.act(1, ada, "bow", &[]), Err("Where are you?".to_owned()));
    let act = rig.next_act(ada, "bow", &[("aim", Value::Vector(Vector::z()))]);
    rig.act_from(1, act, facing_west()).unwrap();
    rig.restart();
    rig.advance(2.5);
    assert_eq!(take_log(&mut rig), json!([[90, [0, 0, 1]]]));
}

#[test]
fn on_mode_alternates_when_a_player_quits_and_its_node_is_lost() {
    let (mut rig, ada) = hero();
    let mut record = rig.own(ada);
    record.modes.push("sprint".into());
    rig.report(&mut record, Event::Mode("sprint".into(), true));
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: true });
    rig.try_restart().unwrap();
    assert_eq!(rig.eval("dee.player('ada').log"), json!(["sprint on"]));
    rig.send(ToConceptual::RollDone(rig.term));
    rig.restart();
    assert_eq!(take_log(&mut rig), json!(["sprint on", "sprint off"]));
    rig.join(2, "ada");
    assert!(rig.own(ada).modes.is_empty());
}

#[test]
fn new_requests_are_checked_and_sent_in_radians_and_answered_in_degrees() {
    let (mut rig, ada) = hero();
    let (mut record, id) = (rig.own(ada), rig.id("crate"));
    rig.eval("dee.find('crate').body:torque({ 0, 5, 0 }) dee.find('crate').body:set_spin({ 180, 0, 0 })");
    let actions = |rig: &Rig, id| Vec::from_iter(rig.requests(id).into_iter().map(|it| it.action));
    assert_eq!(
        actions(&rig, id),
        [Action::Torque(Vector::y() * 5.0), Action::SetSpin(Vector::x() * std::f64::consts::PI)]
    );

    rig.eval("local body = dee.player('ada').body body:overlap({ radius = 2, arc = 90, sight = true }, 'heard') body:allow('soar', false)");
    let [Action::Query(query), Action::Set(settings)] = &actions(&rig, ada)[..] else { panic!() };
    let arc = Some(Sector { width: 90_f64.to_radians(), yaw: 0.0 });
    assert_eq!(query.probe, Probe::Overlap { radius_m: 2.0, arc, sight: true });
    assert_eq!(settings, &[Setting::Allow(ModeId::of("soar"), false)]);
    assert_eq!(rig.eval("dee.player('ada').body:modes()"), json!({ "sprint": true, "soar": false }));

    let [yaw, pitch, roll] = [30.0, 20.0, -10.0].map(f64::to_radians);
    let ((refusal, position, velocity, found), rotation) =
        (Default::default(), Angles { yaw, pitch, roll }.rotation());
    record.applied = 1;
    rig.report(&mut record, Event::Answered { request: 1, refusal, position, velocity, found, rotation });
    let log = take_log(&mut rig);
    assert_eq!([0, 1, 2].map(|index| log[0][index].as_f64().unwrap().round()), [30.0, 20.0, -10.0]);

    rig.refuses("dee.player('ada').body:torque({ 0, 1, 0 })", "torque needs a mobile body or a vehicle");
    rig.refuses("dee.player('ada').body:allow('sprnt', true)", "did you mean \"sprint\"");
    rig.refuses("dee.player('ada').body:allow('sprint')", "must be true or false");
    rig.refuses("dee.player('ada').body:overlap({ radius = 2, arc = 361 }, 'heard')", "from 0 to 360");
}

#[test]
fn every_new_key_is_read_back_as_it_was_set() {
    let (mut rig, _) = hero();
    let lua = "local kinds = {
          hero = { gravity = 0.5, step = 0.5, slope = 30, air_jumps = 2, swim = 3, climb = 4, fly = true, face = 'aim' },
          cart = { mass = 50, speed = 9, acceleration = 2, turn = 10 },
          pond = { medium = 'ladder', push = dee.vector(0, 9, 0) },
        }
        for kind, keys in pairs(kinds) do
          local body = dee.spawn(kind).body
          body:set(keys)
          for key, value in pairs(keys) do assert(body:get(key) == value, key) end
        end
        return { select(2, dee.all('cart')[1].body:get('turn')), select(2, dee.all('pond')[1].body:get('medium')) }";
    assert_eq!(rig.eval(lua), json!([45, "water"]));
}
