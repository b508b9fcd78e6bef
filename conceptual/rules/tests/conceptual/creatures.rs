//! Dealing creatures to brain nodes, and taking their verbs.

use std::collections::{BTreeMap, BTreeSet};

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::node::{Peer, Role};

use crate::rig::{NEAR, Rig};

const RULES: &str = r#"
local Sheep = dee.class("Sheep", { fields = { eaten = { default = 0 } } })
Sheep:verb("graze", { cooldown = 5, run = function(self, actor) actor.eaten = actor.eaten + 1 actor:tell("Yum.") end })
dee.entity("sheep", { extends = "player", conceptual = "Sheep", brain = "grazer" })
"#;

/// The rules, and what each brain node has been told to drive.
struct Flock(Rig, BTreeMap<NodeId, BTreeSet<EntityId>>);

impl Flock {
    fn new(count: usize) -> Self {
        let mut rig = Rig::new("", "");
        rig.files
            .insert("brains/grazer.lua".into(), "dee.brain('grazer', { think = function() end })".into());
        rig.save("rules/game.lua", RULES).unwrap();
        rig.eval(&format!("for x = 1, {count} do dee.spawn('sheep', {{ at = {{ x, 1, 0 }} }}) end"));
        Self(rig, BTreeMap::new())
    }

    fn add(&mut self, node: u64) {
        self.0.rules.link_up(
            self.0.now,
            &Peer::new(NodeId(node), "brain", Role::Brain),
            &mut Outbox::default(),
        );
    }

    fn kill(&mut self, node: u64) {
        self.0.rules.link_down(self.0.now, NodeId(node), &mut Outbox::default());
        self.1.remove(&NodeId(node));
    }

    /// How many each node drives, having checked that no creature has two.
    fn hands(&mut self) -> Vec<usize> {
        self.0.settle();
        for (node, message) in self.0.to_brains.drain(..) {
            match message {
                ToGateway::Brains(_) => _ = self.1.entry(node).or_default(),
                ToGateway::Creatures(dealt) => {
                    self.1.get_mut(&node).unwrap().extend(dealt.iter().map(|it| it.0))
                }
                ToGateway::Retired(ids) => self.1.get_mut(&node).unwrap().retain(|id| !ids.contains(id)),
                _ => {}
            }
        }
        let hands = Vec::from_iter(self.1.values().map(BTreeSet::len));
        assert_eq!(BTreeSet::from_iter(self.1.values().flatten()).len(), hands.iter().sum::<usize>());
        hands
    }

    fn graze(&mut self, node: u64, sheep: EntityId) -> Option<Option<String>> {
        let act = self.0.next_act(sheep, "graze", &[]);
        self.0.deliver(NodeId(node), ToConceptual::Act(ConnectionId(sheep.0), act, NEAR));
        self.0.settle();
        let reply = |(_, it)| if let ToGateway::Reply(_, reply) = it { Some(reply.refusal) } else { None };
        self.0.to_brains.drain(..).find_map(reply)
    }
}

#[test]
fn a_thousand_creatures_are_shared_out_as_nodes_come_and_go_and_run_no_lua() {
    let mut flock = Flock::new(1000);
    flock.add(10);
    assert_eq!(flock.hands(), [1000]);
    flock.add(11);
    flock.add(12);
    flock.add(13);
    assert_eq!(flock.hands(), [250; 4]);
    let kept = flock.1[&NodeId(11)].clone();
    flock.kill(10);
    flock.kill(12);
    assert_eq!(flock.hands(), [500; 2]);
    assert!(flock.1[&NodeId(11)].is_superset(&kept));
    flock.0.advance(60.0);
    let Ok(AdminReply::Profile(handlers)) = flock.0.command(RulesRequest::Profile) else { panic!() };
    assert_eq!((handlers.len(), flock.0.rules.next_wake()), (0, None));
}

#[test]
fn a_creature_is_driven_only_while_it_has_a_brain_and_is_in_the_world() {
    let mut flock = Flock::new(3);
    flock.add(10);
    flock.0.eval("local all = dee.all('sheep') all[1]:destroy() all[2]:put_in(all[3])");
    assert_eq!(flock.hands(), [1]);
    flock.0.eval("dee.all('sheep')[1]:drop() dee.spawn('sheep')");
    assert_eq!(flock.hands(), [3]);
    flock.0.save("rules/game.lua", &RULES.replace(", brain = \"grazer\"", "")).unwrap();
    assert_eq!(flock.hands(), [0]);
    flock.0.save("rules/game.lua", RULES).unwrap();
    assert_eq!(flock.hands(), [3]);
}

#[test]
fn only_its_own_node_can_act_for_a_creature_and_its_cooldown_is_saved() {
    let mut flock = Flock::new(2);
    flock.add(10);
    flock.add(11);
    flock.hands();
    let sheep = *flock.1[&NodeId(10)].first().unwrap();
    assert_eq!([11, 2, 10].map(|node| flock.graze(node, sheep)), [None, None, Some(None)]);
    flock.0.restart();
    flock.add(12);
    flock.0.settle();
    assert_eq!(flock.graze(12, sheep), Some(Some(dee_model::tr!("Wait {n} s.", n = 5))));
    assert_eq!(flock.0.eval("dee.all('sheep')[1].eaten + dee.all('sheep')[2].eaten"), 1);
}
