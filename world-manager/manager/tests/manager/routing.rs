//! Mail finds a body wherever it is.

use dee_cluster_protocol::message::{BodyMessage, Message, ToConceptual, ToDynamic, ToManager};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_model::ids::{EntityId, Epoch, NodeId, Term, TypeId, WorldId};
use dee_model::space::Pose;

use crate::rig::{RULES, Rig, zone};

const CRATE: EntityId = EntityId(7);

fn record(term: u64, handoffs: u64) -> BodyRecord {
    let epoch = Epoch { term: Term(term), handoffs };
    BodyRecord { epoch, ..BodyRecord::new(CRATE, TypeId(1), WorldId::MAIN, Pose::default()) }
}

fn save(rig: &mut Rig, node: u64, record: BodyRecord) {
    rig.sent.clear();
    rig.receive(NodeId(node), ToManager::Saves(rig.term, vec![Save { record, released: false }]));
}

fn mailed_to(rig: &mut Rig) -> Vec<u64> {
    rig.sent.clear();
    rig.receive(RULES, ToManager::BodyMessages(vec![(CRATE, BodyMessage::Acknowledge(1))]));
    rig.sent.iter().map(|(node, _)| node.0).collect()
}

#[test]
fn mail_follows_the_latest_epoch_whatever_order_saves_arrive_in() {
    let mut rig = Rig::new(3);
    save(&mut rig, 3, record(1, 2));
    save(&mut rig, 2, record(1, 1));
    assert_eq!(mailed_to(&mut rig), [3]);
    save(&mut rig, 1, record(1, 3));
    assert_eq!(mailed_to(&mut rig), [1]);
}

#[test]
fn a_copy_from_before_a_reload_is_dropped_and_the_new_one_is_not() {
    let mut rig = Rig::new(2);
    save(&mut rig, 1, record(2, 0));
    save(&mut rig, 2, record(1, 9));
    let dropped = |(node, message): &(NodeId, Message)| match message {
        Message::Dynamic(ToDynamic::BodyMessages(mail))
            if matches!(mail[..], [(CRATE, BodyMessage::Drop(Some(Term(1))))]) =>
        {
            Some(node.0)
        }
        _ => None,
    };
    assert_eq!(rig.sent.iter().filter_map(dropped).collect::<Vec<_>>(), [2]);
    assert_eq!(mailed_to(&mut rig), [1]);
}

#[test]
fn a_body_sent_to_a_zone_that_has_just_closed_is_not_lost() {
    let mut rig = Rig::new(1);
    rig.sent.clear();
    rig.receive(RULES, ToManager::Load(zone(9, 9), vec![record(1, 0)]));
    let [(RULES, Message::Conceptual(ToConceptual::Saves(_, saves)))] = &rig.sent[..] else {
        panic!("{:?}", rig.sent)
    };
    assert_eq!(saves, &[Save { record: record(1, 0), released: true }]);
}
