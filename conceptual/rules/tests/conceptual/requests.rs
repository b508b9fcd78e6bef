//! Requests to a body, and their answers.

use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::record::{Action, BodyRecord, Event, JointKind, Probe, QueryHit};
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::space::Vector;
use serde_json::json;

use crate::rig::{NEAR, Rig};

const RULES: &str = r#"
local Cart = dee.class("Cart", { fields = { log = { default = {} } } })
function Cart:heard(result, word) table.insert(self.log, { word, result }) end
function Cart:tick() table.insert(self.log, "timer") end
Cart:verb("poke", { run = function(self) table.insert(self.log, "verb") end })
dee.entity("cart", { extends = "crate", conceptual = "Cart" })
"#;
const WORLD: &str =
    r#"dee.place("cart", "cart", { at = { 5, 1, 5 } }) dee.place("wall", "wall", { at = { 9, 1, 9 } })"#;

fn cart(lua: &str) -> (Rig, EntityId, BodyRecord) {
    let mut rig = Rig::new(RULES, WORLD);
    let id = rig.id("cart");
    let record = rig.own(id);
    rig.eval(&format!("local cart, wall = dee.find('cart'), dee.find('wall') {lua}"));
    (rig, id, record)
}

fn answer(rig: &mut Rig, record: &mut BodyRecord, refusal: Option<&str>, found: Vec<QueryHit>) {
    record.applied += 1;
    let (request, refusal) = (record.applied, refusal.map(str::to_owned));
    rig.report(
        record,
        Event::Answered {
            request,
            refusal,
            position: Vector::x(),
            velocity: Vector::zeros(),
            found,
            rotation: Default::default(),
        },
    );
}

#[test]
fn nan_infinity_and_1e30_are_refused_on_entry_by_name() {
    let (mut rig, id, _) = cart("");
    for bad in ["0/0", "1/0", "1e30"] {
        for (call, name) in [
            ("cart.body:move_to({ BAD, 0, 0 })", "move"),
            (
                "cart.body:move_to({ at = cart, offset = { BAD, 0, 0 } })",
                if bad == "1e30" { "offset" } else { "move_to" },
            ),
            ("cart.body:impulse({ 0, BAD, 0 })", "impulse"),
            ("cart.body:set_velocity({ 0, 0, BAD })", "velocity"),
            ("cart.body:set({ mass = BAD })", if bad == "1e30" { "mass" } else { "set" }),
            ("cart.body:drive(BAD, 1, 'heard')", "drive"),
            ("dee.spawn('cart', { at = { BAD, 0, 0 } })", "spawn"),
        ] {
            rig.refuses(&format!("local cart = dee.find('cart') {}", call.replace("BAD", bad)), name);
        }
    }
    assert_eq!(rig.requests(id), []);
}

#[test]
fn a_request_that_could_only_do_nothing_is_an_error() {
    let (mut rig, ..) = cart("");
    rig.refuses("dee.find('cart').body:drive(1, 1)", "drive needs a hinge or a slider");
    rig.refuses("dee.find('wall').body:impulse({ 1, 0, 0 })", "impulse needs a mobile body");
    rig.refuses("dee.find('cart').body:overlap({ radius = 1 })", "needs the name of a method");
    rig.refuses("dee.find('cart').body:locate('haerd')", "did you mean \"heard\"?");
    rig.refuses("dee.find('cart').body:impuls({ 1, 0, 0 })", "did you mean \"impulse\"?");
}

#[test]
fn verbs_and_timers_wait_for_an_answer_across_a_restart() {
    let (mut rig, id, mut record) = cart("cart.body:move_to(wall, 'heard', 'moved') cart:after(1, 'tick')");
    rig.try_restart().unwrap();
    rig.join(1, "ada");
    let poke = rig.next_act(id, "poke", &[]);
    rig.client(ToConceptual::Act(ConnectionId(1), poke.clone(), NEAR));
    rig.client(ToConceptual::Act(ConnectionId(1), poke, NEAR));
    rig.advance(2.0);
    assert_eq!((rig.reply(1), rig.eval("#dee.find('cart').log")), (None, json!(0)));
    answer(&mut rig, &mut record, Some("occupied"), vec![]);
    let result = json!({ "ok": false, "reason": "occupied", "position": [1, 0, 0], "velocity": [0, 0, 0],
        "yaw": 0, "pitch": 0, "roll": 0 });
    assert_eq!(
        (rig.reply(1), rig.eval("dee.find('cart').log")),
        (Some(Ok(())), json!([["moved", result], "verb", "timer"]))
    );
}

#[test]
fn an_answer_that_never_comes_does_not_hold_up_a_player_for_ever() {
    let (mut rig, id, _) = cart("cart.body:locate('heard')");
    rig.join(1, "ada");
    let poke = rig.next_act(id, "poke", &[]);
    rig.client(ToConceptual::Act(ConnectionId(1), poke, NEAR));
    rig.advance(10.0);
    assert_eq!(rig.reply(1), Some(Err("It is busy.".into())));
}

#[test]
fn what_is_not_yet_applied_is_sent_again_to_each_new_owner() {
    let (mut rig, id, record) = cart("for _ = 1, 10000 do cart.body:impulse({ 1, 0, 0 }) end");
    assert!(rig.requests(id).iter().map(|request| request.number).eq(1..=10_000));
    rig.clear_sent();
    rig.save_body(&BodyRecord { applied: 400, ..record.clone() }, false);
    assert_eq!(rig.requests(id), []);
    rig.save_body(&BodyRecord { applied: 900, epoch: record.epoch.handed_off(), ..record }, false);
    assert!(rig.requests(id).iter().map(|request| request.number).eq(901..=10_000));
}

#[test]
fn questions_are_answered_in_their_own_shapes() {
    let (mut rig, id, mut record) = cart(
        "cart.body:ray({ direction = { 0, 0, 2 }, max = 9 }, 'heard', 1) cart.body:overlap({ radius = 3 }, 'heard', 2)
         cart.body:ground_height('heard', 3)",
    );
    let probes: Vec<_> = rig
        .requests(id)
        .into_iter()
        .filter_map(|it| if let Action::Query(it) = it.action { Some(it.probe) } else { None })
        .collect();
    assert_eq!(
        probes,
        [
            Probe::Ray { direction: Vector::z(), max_m: 9.0 },
            Probe::Overlap { radius_m: 3.0, arc: None, sight: false },
            Probe::Ground
        ]
    );
    let finding = QueryHit {
        entity: Some(rig.id("wall")),
        position: Vector::y() * 4.0,
        normal: Vector::y(),
        distance: 2.0,
    };
    (0..3).for_each(|_| answer(&mut rig, &mut record, None, vec![finding]));
    let lua = "local log = dee.find('cart').log return log[1][2].hit.distance, log[2][2].found[1].entity.name, log[3][2].height";
    assert_eq!(rig.eval(lua), json!([2, "wall", 4]));
}

#[test]
fn joints_are_requests_from_rules_and_from_placements() {
    let (mut rig, id, _) = cart("cart.body:join(wall, { kind = 'rope', length = 2 }) cart.body:unjoin(wall)");
    rig.save(
        "worlds/main.lua",
        &WORLD.replace("{ 5, 1, 5 }", "{ 5, 1, 5 }, joints = { { to = 'wall', kind = 'weld' } }"),
    )
    .unwrap();
    rig.save("worlds/main.lua", WORLD).unwrap();
    let wall = rig.id("wall");
    let joints = rig.requests(id).into_iter().map(|request| match request.action {
        Action::Join(join) => (Some(join.other), Some(join.kind)),
        Action::Unjoin(other) => (other, None),
        other => panic!("{other:?}"),
    });
    let kinds = [Some(JointKind::Rope), None, Some(JointKind::Weld), None];
    assert_eq!(joints.collect::<Vec<_>>(), kinds.map(|kind| (Some(wall), kind)));
}
