//! Seats and attachments: who is on what, what carriers hear, and how a rider in the store catches up.

use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::record::{Action, BodyRecord, Event};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{ConnectionId, EntityId};
use dee_model::space::Vector;
use dee_store::RowKind;
use serde_json::json;

use crate::rig::{HOME, Rig};

const RULES: &str = r#"
dee.class("Book", { fields = { log = { default = {} } } })
local function note(line) table.insert(dee.find("book").log, line) end
local Cart = dee.class("Cart", {})
function Cart:on_sit(rider, seat) note(rider.name .. " sits " .. seat) end
function Cart:on_stand(rider, seat) note(rider.name .. " leaves " .. seat) end
function Cart:on_destroy() note("the cart goes") end
local Dog = dee.class("Dog", {})
function Dog:heard(answer) note(answer.reason or "ok") end
dee.entity("book", { conceptual = "Book" })
dee.entity("dog", { extends = "crate", conceptual = "Dog" })
dee.entity("cart", { conceptual = "Cart", dynamic = { kind = "vehicle", moves = "wheels", shape = { box = { 2, 1, 3 } },
  seats = { back = { at = { 0, 1, 1 } }, driver = { at = { 0, 1, -1 }, steers = true } } } })
"#;
const WORLD: &str = r#"
dee.place("book", "book", {})
dee.place("cart", "cart", { at = { 20, 1, 20 } })
dee.place("rex", "dog", { at = { 5, 1, 5 } })
dee.place("fly", "dog", { at = { 7, 1, 5 } })
dee.place("wall", "wall", { at = { 9, 1, 9 } })
"#;
const NAMES: &str = "local cart, rex, fly, wall, ada =
    dee.find('cart'), dee.find('rex'), dee.find('fly'), dee.find('wall'), dee.player('ada')";

fn run(rig: &mut Rig, lua: &str) -> serde_json::Value {
    rig.eval(&format!("{NAMES} {lua}"))
}

/// Takes what handlers have noted.
fn log(rig: &mut Rig) -> String {
    let lua =
        "local book = dee.find('book') local text = table.concat(book.log, ', ') book.log = {} return text";
    rig.eval(lua).as_str().unwrap().to_owned()
}

/// Applies the requests that a record has been sent, as its zone would.
fn obey(rig: &mut Rig, record: &mut BodyRecord) {
    for request in rig.requests(record.entity) {
        if request.number != record.applied + 1 {
            continue;
        }
        record.applied += 1;
        let mut refusal = None;
        match request.action {
            Action::Mount(mount) => record.mount = Some(mount),
            Action::Dismount(_) => record.mount = None,
            Action::Refuse(reason) => refusal = Some(reason),
            _ => {}
        }
        if request.answer {
            let (position, velocity, found, rotation) = Default::default();
            rig.report(
                record,
                Event::Answered { request: record.applied, refusal, position, velocity, found, rotation },
            );
        }
    }
}

#[test]
fn a_seat_holds_one_rider_and_a_refusal_is_answered_in_its_order() {
    let mut rig = Rig::new(RULES, WORLD);
    let fly = rig.id("fly");
    let mut record = rig.own(fly);
    run(
        &mut rig,
        "rex.body:sit(cart) fly.body:locate('heard') fly.body:sit(cart, 'driver', 'heard') fly.body:sit(cart, nil, 'heard')",
    );
    assert_eq!(log(&mut rig), "rex sits driver, fly sits back");
    obey(&mut rig, &mut record);
    assert_eq!(log(&mut rig), "ok, the seat is taken, ok");

    rig.restart();
    run(&mut rig, "fly.body:sit(cart, 'driver') rex.body:sit(cart, 'driver') wall.body:stand()");
    let lua = "local on, seat = fly.body:carrier() return { cart.body:rider('driver').name, #cart.body:riders(), on.name, seat }";
    assert_eq!((run(&mut rig, lua), log(&mut rig)), (json!(["rex", 2, "cart", "back"]), String::new()));

    run(&mut rig, "rex.body:attach(wall) fly.body:sit(cart, 'driver') rex.body:sit(cart, 'back')");
    assert_eq!(log(&mut rig), "rex leaves driver, fly leaves back, rex sits back, fly sits driver");
    rig.refuses(&format!("{NAMES} rex.body:stand() dee.refuse('no')"), "no");
    assert_eq!(
        (run(&mut rig, "return cart.body:rider('back').name"), log(&mut rig)),
        (json!("rex"), String::new())
    );
}

#[test]
fn what_can_never_ride_is_an_error_and_so_is_a_cycle_or_too_tall_a_stack() {
    let mut rig = Rig::new(RULES, WORLD);
    for (lua, reason) in [
        ("wall.body:sit(cart)", "sit needs a character, a mobile body, a vehicle or a projectile"),
        ("rex.body:sit(wall)", "has no seats"),
        ("rex.body:sit(cart, 'drivr')", "did you mean \"driver\""),
        ("rex.body:attach(rex)", "cannot carry itself"),
        ("rex.body:attach(cart, { offset = { 0, 65, 0 } })", "within 64 m"),
        ("rex.body:sit(cart) cart.body:attach(rex)", "that is a cycle"),
        ("cart:put_in(wall) rex.body:sit(cart)", "is held"),
        (
            "for _ = 1, 5 do local top = dee.spawn('dog') rex.body:attach(top) rex = top end",
            "at most 4 carriers",
        ),
        ("for _ = 1, 65 do dee.spawn('dog').body:attach(wall) end", "at most 64 others"),
    ] {
        rig.refuses(&format!("{NAMES} {lua}"), reason);
    }
    let rex = rig.id("rex");
    let mut record = rig.own(rex);
    run(&mut rig, "fly.body:attach(rex) rex.body:attach(fly, {}, 'heard')");
    obey(&mut rig, &mut record);
    assert!(log(&mut rig).contains("that is a cycle"));
}

#[test]
fn a_carrier_hears_one_on_stand_however_the_ride_ends() {
    for (ending, heard) in [
        ("rex.body:stand() rex.body:stand()", ""),
        ("rex.body:move_to({ 1, 1, 1 })", ""),
        ("rex:put_in(wall)", ""),
        ("rex:destroy()", ""),
        ("cart:put_in(wall)", ""),
        ("cart:destroy()", ", the cart goes"),
        ("rex.body:stand() cart:destroy()", ", the cart goes"),
    ] {
        let mut rig = Rig::new(RULES, WORLD);
        run(&mut rig, "rex.body:sit(cart, 'back')");
        rig.restart();
        run(&mut rig, ending);
        rig.restart();
        assert_eq!(log(&mut rig), format!("rex sits back, rex leaves back{heard}"), "{ending}");
        assert_eq!([RowKind::Mount, RowKind::HeardSeat].map(|kind| rig.rows_of(kind)), [0, 0], "{ending}");
    }
}

#[test]
fn a_ride_ends_when_its_player_quits_or_a_reload_takes_its_seat() {
    let mut rig = Rig::new(RULES, WORLD);
    let ada = rig.join(1, "ada");
    rig.own(ada);
    run(&mut rig, "ada.body:sit(cart, 'driver') rex.body:sit(cart, 'back') fly.body:attach(ada)");
    rig.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: true });
    let actions = Vec::from_iter(rig.requests(ada).into_iter().map(|request| request.action));
    assert!(
        matches!(actions[..], [Action::Mount(_), Action::Dismount(None), Action::Withdraw]),
        "{actions:?}"
    );
    assert_eq!(run(&mut rig, "return fly.body:carrier() == nil"), true);
    rig.save("rules/game.lua", &RULES.replace("back =", "rear =")).unwrap();
    assert_eq!(log(&mut rig), "ada sits driver, rex sits back, ada leaves driver, rex leaves back");
}

#[test]
fn what_leaves_an_instance_as_it_ends_takes_its_riders_along() {
    let mut rig = Rig::with_settings("[worlds.cave]\ntemplate = true", RULES, WORLD);
    rig.eval(
        "local cave = dee.instance('cave')
        local van, pup = dee.spawn('cart', { world = cave }), dee.spawn('dog', { world = cave, name = 'pup' })
        pup.body:sit(van)
        dee.spawn('dog', { world = cave, name = 'flea' }).body:attach(pup)
        van.body:move_to({ at = { 9, 1, 30 }, world = 'main' })",
    );
    rig.eval("dee.world('cave#1'):destroy()");
    rig.restart();
    let lua = "local flea = dee.find('flea') return { flea.world.name, select(2, flea.body:carrier().body:carrier()) }";
    assert_eq!((rig.eval(lua), log(&mut rig)), (json!(["main", "driver"]), "pup sits driver".to_owned()));
    let flea = rig.id("flea");
    rig.own(flea);
    assert!(matches!(rig.requests(flea).pop().unwrap().action, Action::Mount(_)));
}

#[test]
fn calls_that_are_owed_when_the_rules_are_killed_are_made_once() {
    let slow = RULES.replace(
        "function Cart:on_sit(rider, seat)",
        "function Cart:on_sit(rider, seat) for _ = 1, 3e6 do end",
    );
    let mut rig = Rig::new(&slow, WORLD);
    rig.deliver_eval(&format!("{NAMES} rex.body:sit(cart) fly.body:sit(cart)"));
    rig.store.commit(&rig.rules.take_commit().unwrap()).unwrap();
    assert_eq!(rig.rows_of(RowKind::HeardSeat), 1);
    rig.rules.wake(rig.now, &mut Outbox::default());
    rig.restart();
    assert_eq!(log(&mut rig), "rex sits driver, fly sits back");
}

#[test]
fn a_rider_in_the_store_is_loaded_where_its_carrier_is() {
    let mut rig = Rig::new(RULES, WORLD);
    let [cart, rex, fly] = ["cart", "rex", "fly"].map(|name| rig.id(name));
    rig.open(HOME);
    let last_load = |rig: &Rig, id: EntityId| rig.loads(id).pop().unwrap();
    run(&mut rig, "rex.body:sit(cart, 'back') fly.body:attach(rex, { offset = { 0, 2, 0 } })");
    for id in [rex, fly] {
        let mut record = last_load(&rig, id);
        obey(&mut rig, &mut record);
        rig.save_body(&record, true);
    }
    assert_eq!(
        [rex, fly].map(|id| last_load(&rig, id).pose.position),
        [2.0, 4.0].map(|y| Vector::new(20.0, y, 21.0))
    );

    // A crash has left the cart's last save far away, with its back seat over a border.
    let mut record = last_load(&rig, cart);
    record.pose.position = Vector::new(650.0, 1.0, 63.5);
    rig.save_body(&record, false);
    rig.advance(1.0);
    rig.restart();
    assert_eq!(rig.needed_zones(), [HOME.offset(10, 0)]);
    rig.open(HOME.offset(10, 0));
    assert_eq!([cart, rex, fly].map(|id| last_load(&rig, id).pose.position), [record.pose.position; 3]);
    assert_eq!(last_load(&rig, fly).mount.unwrap().carrier, rex);
}
