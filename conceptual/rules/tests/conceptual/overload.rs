//! Rules that have far more to do than they have time for.

use std::time::Duration;

use dee_admin_protocol::{RequestId, RulesRequest};
use dee_cluster_protocol::message::{ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{ConnectionId, NodeId};

use crate::rig::{GATEWAY, MANAGER, NEAR, Rig};

/// Each handler takes more than a whole turn.
const MILL: &str = r#"
local Mill = dee.class("Mill", { fields = { ground = { default = 0 } } })
function Mill:grind() for _ = 1, 500000 do end self.ground = self.ground + 1 end
Mill:verb("turn", { range = "any", run = Mill.grind })
dee.entity("mill", { conceptual = "Mill" })
"#;

/// One turn and its commit, as the shell runs them.
fn turn(rig: &mut Rig) {
    let mut out = Outbox::default();
    rig.rules.wake(rig.now, &mut out);
    if let Some(commit) = rig.rules.take_commit() {
        rig.store.commit(&commit).unwrap();
        rig.rules.committed(rig.now, &mut out);
    }
    rig.collect(out);
}

fn answered_connections(rig: &Rig) -> Vec<u64> {
    let connection = |it: &ToGateway| if let ToGateway::Reply(to, _) = it { Some(to.0) } else { None };
    rig.to_gateway.iter().filter_map(connection).collect()
}

#[test]
fn probes_are_answered_and_a_quiet_player_waits_for_one_verb_of_each_other() {
    let mut rig = Rig::new(MILL, "dee.place('mill', 'mill', {})");
    let mill = rig.id("mill");
    (1..=4).for_each(|connection| _ = rig.join(connection, &format!("miller{connection}")));
    rig.deliver_eval("for _ = 1, 40 do dee.find('mill'):after(0.05, 'grind') end");
    rig.settle();
    rig.clear_sent();
    rig.now += Duration::from_millis(50);
    for connection in [[1; 16], [2; 16], [3; 16]].into_iter().flatten().chain([4]) {
        let act = ToConceptual::Act(ConnectionId(connection), rig.next_act(mill, "turn", &[]), NEAR);
        rig.rules.receive(rig.now, GATEWAY, act.into(), &mut Outbox::default());
    }

    // `dee status` waits for no commit, and `/readyz` for only one.
    rig.deliver(MANAGER, ToConceptual::StatusRequest(7));
    assert!(matches!(&rig.to_manager[..], [ToManager::StatusReport(7, report)] if report.ready));
    let probe = RequestId { caller: NodeId(9), number: 1 };
    rig.deliver(MANAGER, ToConceptual::Command(probe, RulesRequest::Game.by("ada")));
    turn(&mut rig);
    assert!(matches!(rig.to_manager.last(), Some(ToManager::Answer(_, Ok(_)))));

    // The timers take every other turn.
    (0..7).for_each(|_| turn(&mut rig));
    assert_eq!(answered_connections(&rig), [1, 2, 3, 4, 1]);
    rig.settle();
    rig.clear_sent();
    assert_eq!(rig.eval("dee.find('mill').ground"), 40 + 49);
}
