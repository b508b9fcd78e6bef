//! Who has each body, through loads, saves, roll calls and restarts, and the events that bodies report.

use dee_admin_protocol::{RequestId, RulesRequest};
use dee_cluster_protocol::message::{BodyMessage, SceneryChange, ToConceptual, ToManager};
use dee_cluster_protocol::record::{BodyRecord, Contact, Event, Save};
use dee_conceptual::Conceptual;
use dee_model::ids::{EntityId, Epoch, NodeId, Term, WorldId, ZoneId};
use dee_model::space::Vector;
use dee_store::StoreError;
use serde_json::json;

use crate::rig::{HOME, MANAGER, Rig, folder};

const RULES: &str = r#"
local Pad = dee.class("Pad", { fields = { log = { default = {} } } })
local function note(text) table.insert(dee.find("book").log, text) end
function Pad:on_enter(other) note("enter " .. other.name) end
function Pad:on_leave(other) note("leave " .. other.name) end
function Pad:on_contact(other, contact) note(self.name .. " met " .. other.name .. " " .. contact.normal.y) end
function Pad:on_hit(other) note("hit " .. other.name) end
function Pad:on_out_of_bounds() note("fell") end
dee.entity("book", { conceptual = "Pad" })
dee.entity("pad", { conceptual = "Pad", dynamic = { kind = "sensor", shape = { box = { 2, 2, 2 } } } })
dee.entity("post", { conceptual = "Pad", dynamic = { kind = "fixed", shape = { ball = 1 } } })
dee.entity("dart", { conceptual = "Pad", dynamic = { kind = "projectile", shape = { ball = 0.1 } } })
dee.entity("plain", { dynamic = { kind = "fixed", shape = { box = { 1000000, 1, 1000000 } } } })
"#;
const WORLD: &str = r#"
dee.place("book", "book", {})
dee.place("box", "crate", { at = { 5, 1, 5 } })
dee.place("pad", "pad", { at = { 9, 1, 9 } })
dee.place("post", "post", { at = { 20, 1, 20 } })
"#;

fn owned_crate() -> (Rig, EntityId, BodyRecord) {
    let mut rig = Rig::new(RULES, WORLD);
    let id = rig.id("box");
    let record = rig.own(id);
    rig.clear_sent();
    (rig, id, record)
}

fn at(record: &BodyRecord, x: f64, epoch: Epoch) -> BodyRecord {
    let mut moved = BodyRecord { epoch, ..record.clone() };
    moved.pose.position.x = x;
    moved
}

fn drops(rig: &Rig, id: EntityId) -> Vec<Option<Term>> {
    rig.body_messages(id)
        .into_iter()
        .filter_map(|mail| if let BodyMessage::Drop(term) = mail { Some(term) } else { None })
        .collect()
}

fn scenery_changes(rig: &Rig) -> Vec<(Vec<ZoneId>, Option<f64>)> {
    let changes = rig.to_manager.iter().filter_map(|message| match message {
        ToManager::Scenery(zones, SceneryChange::Put(put)) => {
            Some((zones.clone(), Some(put.pose.position.x)))
        }
        ToManager::Scenery(zones, SceneryChange::Remove(_)) => Some((zones.clone(), None)),
        _ => None,
    });
    changes.collect()
}

#[test]
fn only_a_restless_body_asks_for_its_zone() {
    let (mut rig, id, mut record) = owned_crate();
    rig.send(ToConceptual::Closed(vec![HOME]));
    record.asleep = true;
    rig.save_body(&record, true);
    assert_eq!((rig.needed_zones(), rig.loads(id)), (vec![], vec![]));
    rig.restart();
    assert_eq!(rig.needed_zones(), []);
    rig.eval("dee.find('box').body:impulse({ 1, 0, 0 })");
    assert_eq!(rig.needed_zones(), [HOME]);
    rig.restart();
    assert_eq!(
        (rig.needed_zones(), rig.own(id).epoch, rig.requests(id).len()),
        (vec![HOME], Epoch { term: rig.term, handoffs: 0 }, 1)
    );
}

#[test]
fn an_older_save_is_ignored() {
    let (mut rig, id, record) = owned_crate();
    rig.save_body(&at(&record, 2.0, record.epoch.handed_off()), false);
    rig.save_body(&at(&record, 1.0, record.epoch), false);
    assert_eq!((rig.rules.stored_body(id).unwrap().position.x, drops(&rig, id)), (2.0, vec![]));
}

#[test]
fn an_impossible_save_is_not_stored() {
    let (mut rig, id, record) = owned_crate();
    rig.save_body(&at(&record, f64::NAN, record.epoch), true);
    rig.save_body(&BodyRecord { world: WorldId(9), ..at(&record, 1.0, record.epoch) }, true);
    rig.restart();
    assert_eq!(rig.rules.stored_body(id).unwrap().position.x, 5.0);
}

#[test]
fn an_unclaimed_body_is_loaded_again_and_its_old_copy_is_dropped() {
    let (mut rig, id, old) = owned_crate();
    rig.send(ToConceptual::CallRoll);
    // This was sent before its node had heard of the roll call, so it claims nothing.
    rig.send(ToConceptual::Saves(
        old.epoch.term,
        vec![Save { record: at(&old, 2.0, old.epoch), released: false }],
    ));
    rig.send(ToConceptual::RollDone(rig.term));
    rig.save_body(&at(&old, 3.0, old.epoch), false);
    let new = rig.own(id);
    rig.save_body(&at(&old, 4.0, old.epoch.handed_off()), false);
    assert_eq!((new.epoch, new.pose.position.x), (Epoch { term: rig.term, handoffs: 0 }, 2.0));
    assert_eq!(
        (drops(&rig, id), rig.rules.stored_body(id).unwrap().position.x),
        (vec![Some(old.epoch.term); 2], 2.0)
    );
}

#[test]
fn a_body_claimed_after_a_restart_is_not_loaded_twice_and_gets_its_requests_again() {
    let (mut rig, id, mut record) = owned_crate();
    rig.eval("local body = dee.find('box').body body:locate() body:locate()");
    rig.try_restart().unwrap();
    record.applied = 1;
    rig.save_body(&record, false);
    rig.send(ToConceptual::RollDone(rig.term));
    rig.open(HOME);
    assert_eq!((rig.loads(id), rig.requests(id).iter().map(|it| it.number).collect()), (vec![], vec![2]));
}

#[test]
fn every_save_for_a_destroyed_entity_is_answered_with_drop() {
    let (mut rig, id, record) = owned_crate();
    rig.eval("dee.find('box'):destroy()");
    rig.save_body(&at(&record, 1.0, record.epoch.handed_off()), false);
    assert_eq!(drops(&rig, id), [None, None]);
}

#[test]
fn routine_saves_wait_to_be_grouped_and_events_do_not() {
    let (mut rig, id, mut record) = owned_crate();
    let before = rig.committed_bytes;
    rig.save_body(&at(&record, 7.0, record.epoch), false);
    assert_eq!(rig.committed_bytes, before);
    rig.advance(0.25);
    assert!(rig.committed_bytes > before);
    rig.report(&mut record, Event::OutOfBounds);
    assert!(matches!(rig.body_messages(id)[..], [BodyMessage::Acknowledge(1)]));
}

#[test]
fn routine_saves_are_stored_whole_as_one_short_row_and_still_checked() {
    let (mut rig, id, mut record) = owned_crate();
    let before = rig.committed_bytes;
    record.velocity = Vector::new(1.0, 0.0, 0.0);
    let saved = [6.0, 7.0, 8.0].map(|x| at(&record, x, record.epoch));
    saved.iter().for_each(|record| rig.save_body(record, false));
    rig.save_body(&at(&record, f64::NAN, record.epoch), false);
    rig.save_body(&at(&record, 9.0, Epoch { term: Term(record.epoch.term.0 + 1), ..record.epoch }), false);
    rig.advance(0.25);
    assert!(rig.committed_bytes - before < 120, "{}", rig.committed_bytes - before);
    rig.try_restart().unwrap();
    assert_eq!(rig.rules.stored_record(id).as_ref(), saved.last());
}

#[test]
fn a_sleeping_body_is_stored_again_only_if_its_save_differs() {
    let (mut rig, id, record) = owned_crate();
    let stored = [6.0, 6.0, 6.5].map(|x| {
        let before = rig.committed_bytes;
        rig.save_body(&BodyRecord { asleep: true, ..at(&record, x, record.epoch) }, false);
        rig.advance(0.25);
        rig.committed_bytes > before
    });
    assert_eq!(stored, [true, false, true]);
    rig.try_restart().unwrap();
    assert_eq!(rig.rules.stored_record(id).unwrap().pose.position.x, 6.5);
}

#[test]
fn an_event_is_handled_once_whether_or_not_its_commit_is_lost() {
    for lost in [false, true] {
        let (mut rig, _, mut record) = owned_crate();
        let pad = rig.id("pad");
        (record.last_event, record.events) = (2, vec![Event::Entered(pad), Event::Left(pad)]);
        rig.deliver(
            MANAGER,
            ToConceptual::Saves(rig.term, vec![Save { record: record.clone(), released: false }]),
        );
        if !lost {
            rig.settle();
        }
        rig.try_restart().unwrap();
        rig.save_body(&record, false);
        rig.save_body(&record, false);
        assert_eq!(rig.eval("dee.find('book').log"), json!(["enter box", "leave box"]));
    }
}

#[test]
fn enter_and_leave_alternate_when_either_side_is_destroyed() {
    for doomed in [
        "dee.find('box'):destroy()",
        "dee.find('pad'):destroy()",
        "dee.find('box'):destroy() dee.find('pad'):destroy()",
    ] {
        let (mut rig, _, mut record) = owned_crate();
        let pad = rig.id("pad");
        rig.report(&mut record, Event::Entered(pad));
        rig.report(&mut record, Event::Entered(pad));
        rig.try_restart().unwrap();
        rig.eval(doomed);
        rig.report(&mut record, Event::Left(pad));
        assert_eq!(rig.eval("dee.find('book').log"), json!(["enter box", "leave box"]), "{doomed}");
    }
}

#[test]
fn an_avatar_whose_owner_is_lost_as_it_quits_still_leaves_its_sensors() {
    let mut rig = Rig::new(RULES, WORLD);
    let (ada, pad) = (rig.join(1, "ada"), rig.id("pad"));
    let mut record = rig.own(ada);
    rig.report(&mut record, Event::Entered(pad));
    rig.client(ToConceptual::Disconnect { connection: dee_model::ids::ConnectionId(1), quit: true });
    rig.restart();
    assert_eq!(rig.eval("dee.find('book').log"), json!(["enter ada", "leave ada"]));
}

#[test]
fn contacts_hits_and_falls_reach_their_handlers_and_a_spent_projectile_is_destroyed() {
    let (mut rig, _, mut record) = owned_crate();
    let contact =
        Contact { other: Some(rig.id("post")), position: Vector::zeros(), normal: Vector::y(), speed: 1.0 };
    rig.report(&mut record, Event::TouchedScenery(contact));
    rig.eval("dee.spawn('dart', { name = 'dart', at = { 1, 1, 1 }, velocity = { 9, 0, 0 } })");
    let dart = rig.id("dart");
    let mut record = rig.loads(dart).remove(0);
    for event in [Event::Touched(contact), Event::OutOfBounds, Event::Hit(contact)] {
        rig.report(&mut record, event);
    }
    let log = json!(["post met box -1.0", "dart met post 1.0", "fell", "hit post"]);
    assert_eq!(rig.eval("dee.find('book').log, not dee.find('dart')"), json!([log, true]));
}

#[test]
fn a_zone_is_filled_with_the_scenery_of_its_block_however_large() {
    let mut rig = Rig::new(RULES, WORLD);
    rig.eval("dee.spawn('plain', { name = 'plain', at = { 0, -1, 0 } })");
    for (zone, count) in [
        (HOME, 3),
        (HOME.offset(-1, 1), 3),
        (HOME.offset(2, 0), 1),
        (HOME.offset(-7000, 7000), 1),
        (HOME.offset(20_000, 0), 0),
    ] {
        rig.open(zone);
        let fill = rig
            .to_manager
            .iter()
            .rev()
            .find_map(|it| if let ToManager::ZoneContents(fill) = it { Some(fill) } else { None });
        assert_eq!(fill.unwrap().scenery.len(), count, "{zone:?}");
    }
}

#[test]
fn scenery_has_an_owner_only_for_a_request_and_its_copies_follow() {
    let (mut rig, ..) = owned_crate();
    let (post, far) = (rig.id("post"), HOME.offset(9, 0));
    rig.open(far);
    rig.eval("dee.find('post').body:move_to({ 600, 1, 20 })");
    let record = rig.loads(post).remove(0);
    rig.clear_sent();
    rig.save_body(&BodyRecord { applied: 1, ..at(&record, 600.0, record.epoch) }, true);
    rig.eval("dee.find('post'):destroy()");
    assert_eq!(scenery_changes(&rig), [(vec![HOME], None), (vec![far], Some(600.0)), (vec![far], None)]);
    assert_eq!(rig.loads(post), []);
}

#[test]
fn a_new_sensor_or_a_removed_floor_wakes_only_a_zone_with_a_body_there() {
    for (change, needed) in [
        ("dee.spawn('pad', { at = { 5, 1, 5 } })", vec![HOME]),
        ("dee.spawn('pad', { at = { 30, 1, 5 } })", vec![]),
        ("dee.find('floor'):destroy()", vec![HOME]),
    ] {
        let (mut rig, _, record) = owned_crate();
        rig.eval("dee.spawn('plain', { name = 'floor', at = { 0, 0, 0 } })");
        rig.send(ToConceptual::Closed(vec![HOME]));
        rig.save_body(&BodyRecord { asleep: true, ..record }, true);
        rig.eval(change);
        assert_eq!(rig.needed_zones(), needed, "{change}");
    }
}

#[test]
fn a_replaced_process_cannot_commit_once_its_successor_has() {
    let mut rig = Rig::new("", "");
    let stored = rig.store.load().unwrap();
    let mut successor = Conceptual::start(folder(&rig.files), stored, rig.now, 2).unwrap();
    rig.store.commit(&successor.take_commit().unwrap()).unwrap();
    let call = RequestId { caller: NodeId(9), number: 1 };
    rig.deliver(
        MANAGER,
        ToConceptual::Command(call, RulesRequest::Eval("dee.spawn('crate')".into()).by("ada")),
    );
    let late = rig.rules.take_commit().unwrap();
    assert!(matches!(rig.store.commit(&late), Err(StoreError::Fenced { .. })));
}

#[test]
fn a_replaced_managers_late_saves_are_ignored() {
    let mut rig = Rig::new("", "dee.place('box', 'crate', { at = { 5, 1, 5 } })");
    let id = rig.id("box");
    let mut record = rig.own(id);
    record.pose.position.x = 9.0;
    rig.deliver(NodeId(7), ToConceptual::Saves(rig.term, vec![Save { record, released: false }]));
    assert_eq!(rig.rules.stored_body(id).unwrap().position.x, 5.0);
}
