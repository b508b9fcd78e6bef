//! Creatures go dormant with nobody near, and wake when someone comes.

use std::collections::BTreeSet;

use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_cluster_protocol::record::BodyRecord;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::node::{Peer, Role};

use crate::rig::{HOME, Rig};

const RULES: &str = r#"
dee.entity("deer", { extends = "player", brain = "idler" })
dee.entity("king", { extends = "deer", always_awake = true })
"#;
const WORLD: &str = r#"
dee.place("near", "deer", { at = { 30, 1, 0 } })
dee.place("far", "deer", { at = { 1000, 1, 0 } })
dee.place("further", "deer", { at = { 2000, 1, 0 } })
dee.place("king", "king", { at = { 3000, 1, 0 } })
"#;

/// The rules, and the creatures that their one brain node drives.
struct Forest(Rig, BTreeSet<EntityId>);

impl Forest {
    fn new() -> Self {
        let mut rig = Rig::new("", "");
        rig.files.insert("brains/idler.lua".into(), "dee.brain('idler', { think = function() end })".into());
        rig.files.insert("rules/game.lua".into(), RULES.into());
        rig.save("worlds/main.lua", WORLD).unwrap();
        let mut forest = Self(rig, BTreeSet::new());
        forest.link();
        forest
    }

    fn link(&mut self) {
        self.1.clear();
        self.0.rules.link_up(
            self.0.now,
            &Peer::new(NodeId(10), "brain", Role::Brain),
            &mut Outbox::default(),
        );
        self.0.settle();
    }

    /// The names of those that are awake after so many seconds.
    fn awake_after(&mut self, seconds: f64) -> String {
        self.0.advance(seconds);
        for (_, message) in self.0.to_brains.drain(..) {
            match message {
                ToGateway::Creatures(woken) => self.1.extend(woken.iter().map(|it| it.0)),
                ToGateway::Retired(ids) => self.1.retain(|id| !ids.contains(id)),
                _ => {}
            }
        }
        let names = ["near", "far", "further", "king"].into_iter();
        Vec::from_iter(names.filter(|name| self.1.contains(&self.0.id(name)))).join(" ")
    }

    fn join(&mut self) -> BodyRecord {
        let ada = self.0.join(1, "ada");
        BodyRecord { arrival: None, ..self.0.own(ada) }
    }

    fn walk(&mut self, record: &mut BodyRecord, x: f64) {
        record.pose.position.x = x;
        self.0.save_body(record, false);
    }
}

#[test]
fn a_creature_sleeps_a_minute_after_the_last_avatar_was_near_and_wakes_for_the_next() {
    let mut forest = Forest::new();
    assert_eq!(forest.awake_after(59.0), "near far further king");
    assert_eq!(forest.awake_after(2.0), "near king");
    assert_eq!(forest.0.rules.next_wake(), None);

    let mut ada = forest.join();
    forest.walk(&mut ada, 880.0);
    assert_eq!(forest.awake_after(0.0), "near king");
    (890..=950).step_by(10).for_each(|x| forest.walk(&mut ada, x.into()));
    assert_eq!(forest.awake_after(0.0), "near far king");
    assert_eq!(forest.awake_after(200.0), "near far king");
    forest.walk(&mut ada, 2000.0);
    assert_eq!(forest.awake_after(59.0), "near far further king");
    forest.0.client(ToConceptual::Disconnect { connection: ConnectionId(1), quit: true });
    assert_eq!(forest.awake_after(2.0), "near further king");
    assert_eq!(forest.awake_after(60.0), "near king");
}

#[test]
fn a_creature_that_strays_from_the_spawn_point_sleeps_and_one_that_is_brought_to_an_avatar_wakes() {
    let mut forest = Forest::new();
    let (mut ada, near) = (forest.join(), forest.0.id("near"));
    forest.walk(&mut ada, -700.0);
    let mut deer = forest.0.loads(near).pop().unwrap();
    (40..=200).step_by(10).for_each(|x| forest.walk(&mut deer, x.into()));
    assert_eq!(forest.awake_after(61.0), "king");
    forest.walk(&mut deer, -690.0);
    assert_eq!(forest.awake_after(0.0), "near king");
}

#[test]
fn a_restart_wakes_no_creature_whose_body_was_asleep_and_a_reload_can() {
    let mut forest = Forest::new();
    let far = forest.0.id("far");
    forest.0.open(HOME.offset(15, 0));
    let record = BodyRecord { asleep: true, ..forest.0.loads(far).pop().unwrap() };
    forest.0.save_body(&record, false);
    forest.awake_after(1.0);
    forest.0.restart();
    forest.link();
    assert_eq!(forest.awake_after(0.0), "near further king");

    assert_eq!(forest.awake_after(61.0), "near king");
    forest.0.save("game.toml", "avatar = 'player'\n[worlds.main]\nview_distance = 1100").unwrap();
    assert_eq!(forest.awake_after(0.0), "near far king");
    forest.0.save("rules/game.lua", &RULES.replace(", always_awake = true", "")).unwrap();
    assert_eq!(forest.awake_after(61.0), "near far");
}
