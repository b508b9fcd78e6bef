//! Joints of each kind, and groups that change owner and are saved together.

use std::time::Duration;

use dee_cluster_protocol::record::{Action, Join, JointKind};
use dee_dynamic::Settings;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v, zone};
use crate::scenes::{ball, block, cube, exactly, fixed, joint, slider};

fn delayed() -> Cluster {
    Cluster::with(4, Duration::from_millis(5), Settings::default())
}

#[test]
fn a_welded_pair_made_across_a_border_gets_one_owner_and_crosses_together() {
    let mut cluster = delayed();
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.gravity.y = 0.0));
    let pair = [v(-7.0, 5.0, 9.0), v(7.0, 5.0, 9.0)].map(|at| cluster.spawn(&cube(), at));
    cluster.tell(pair[1], joint(pair[0], JointKind::Weld, Vector::zeros()));
    cluster.run(0.5);
    pair.iter().for_each(|body| cluster.tell(*body, Action::SetVelocity(v(10.0, 0.0, 0.0))));
    for _ in 0..300 {
        cluster.run_ticks(1);
        assert_eq!(cluster.owner(pair[0]), cluster.owner(pair[1]));
        let saved = pair.map(|body| cluster.rules.record(body).pose.position);
        assert_near(saved[1] - saved[0], v(14.0, 0.0, 0.0), 0.02);
    }
    assert!(cluster.position(pair[0]).x > 33.0 && cluster.handoffs(pair[0]) >= 2);
}

#[test]
fn a_weight_hangs_by_a_rope_from_another_zone_through_restarts_until_it_is_cut() {
    let mut cluster = delayed();
    let beam = cluster.spawn(&slider(block(12.0, 0.5, 0.5), Vector::y()), v(-5.0, 10.0, 9.0));
    let weight = cluster.spawn(&ball(0.5, 5.0), v(1.0, 6.0, 9.0));
    let other_anchor = Some(v(6.0, 0.0, 0.0));
    cluster.tell(
        weight,
        Action::Join(Join {
            other: beam,
            kind: JointKind::Rope,
            anchor: Vector::zeros(),
            other_anchor,
            length: Some(4.0),
        }),
    );
    cluster.run(3.0);
    cluster.restart();
    cluster.rules.withheld = vec![zone(-1, 0)];
    cluster.rules.request(weight, Action::Impulse(v(0.0, -1.0, 0.0)));
    cluster.run(1.0);
    assert_near(cluster.position(weight), v(1.0, 6.0, 9.0), 0.02);
    cluster.rules.withheld.clear();
    cluster.tell(beam, Action::Drive { target: 2.0, seconds: 4.0 });
    cluster.run(6.0);
    assert_near(cluster.position(weight), v(1.0, 8.0, 9.0), 0.03);
    assert!(cluster.ask(weight, Action::MoveTo(exactly(v(20.0, 1.0, 9.0)))).refusal.is_some());
    cluster.tell(beam, Action::Unjoin(Some(weight)));
    cluster.run(3.0);
    assert_near(cluster.position(weight), v(1.0, 0.5, 9.0), 0.05);
}

#[test]
fn a_spring_stretches_by_weight_over_stiffness_and_lets_go_when_its_hook_is_destroyed() {
    let mut cluster = delayed();
    let hook = cluster.spawn(&fixed(block(0.2, 0.2, 0.2)), v(0.0, 10.0, 0.0));
    let weight = cluster.spawn(&cube(), v(0.0, 8.0, 0.0));
    let kind = JointKind::Spring { stiffness: 98.1, damping: 30.0 };
    cluster.tell(
        weight,
        Action::Join(Join {
            other: hook,
            kind,
            anchor: Vector::zeros(),
            other_anchor: None,
            length: Some(2.0),
        }),
    );
    cluster.run(8.0);
    assert_near(cluster.position(weight), v(0.0, 7.0, 0.0), 0.03);
    cluster.rules.destroy(hook);
    cluster.run(3.0);
    assert!(cluster.position(weight).y < 0.6 && cluster.rules.record(weight).joints.is_empty());
}

#[test]
fn a_hinged_bob_keeps_to_its_plane() {
    let mut cluster = delayed();
    let hook = cluster.spawn(&fixed(block(0.2, 0.2, 0.2)), v(0.0, 10.0, 9.0));
    let bob = cluster.spawn(&cube(), v(0.0, 8.0, 9.0));
    cluster.tell(bob, joint(hook, JointKind::Hinge { axis: Vector::z() }, v(0.0, 2.0, 0.0)));
    cluster.tell(bob, Action::Impulse(v(30.0, 0.0, 30.0)));
    cluster.run(0.5);
    let arm = cluster.position(bob) - v(0.0, 10.0, 9.0);
    assert!(arm.x > 0.8 && arm.z.abs() < 0.02 && (arm.norm() - 2.0).abs() < 0.02, "{arm}");
}

#[test]
fn a_joint_that_cannot_hold_is_refused_by_name() {
    let mut cluster = delayed();
    let (body, far) = (cluster.spawn(&cube(), v(1.0, 0.5, 9.0)), cluster.spawn(&cube(), v(200.0, 0.5, 9.0)));
    let wall = cluster.spawn(&fixed(block(1.0, 1.0, 1.0)), v(4.0, 0.5, 9.0));
    for (asker, other, reason) in
        [(body, far, "half a zone"), (body, body, "itself"), (wall, body, "only a mobile body")]
    {
        let refusal = cluster.ask(asker, joint(other, JointKind::Rope, Vector::zeros())).refusal;
        assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(reason)), "{refusal:?}");
    }
}
