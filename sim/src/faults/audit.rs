//! What must be true once the faults have healed. The game checks its own accounts in `Auditor:audit`.

use std::time::Duration;

use dee_admin_protocol::entities::BodyView;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::value::{Key, Value};

use super::land_audit;
use super::report::{SeedReport, ensure};
use super::workload::{Payer, Workload};
use crate::player::seen_position;
use crate::{Cluster, SimError};

/// How soon after the last fault has healed every role must be serving.
const RECOVERY_S: f64 = 3.0;
/// The longest that the rules may work without a pause. A burst of timers takes three times this in all.
const LONGEST_TURN: Duration = Duration::from_millis(300);
/// How long bodies have to come to rest, and clients to hear of it.
const SETTLING_S: f64 = 20.0;
/// Whatever is awake is saved once a second, so a longer silence means that nothing is.
const SILENCE_S: f64 = 1.1;
/// How long a node may keep the ghosts of one that it has lost.
const ORPHAN_S: f64 = 10.0;
/// How long a gateway goes on showing the bodies of a node that it has lost.
const RELOAD_GRACE_S: f64 = 5.0;
/// The turnstile's half width. A body nearer its axis than this is in it; one a cart's reach further is not.
const TURNSTILE_M: f64 = 2.0;
const CART_REACH_M: f64 = 1.1;
/// Clients are checked on bodies well within the game's view distance.
const IN_VIEW_M: f64 = 20.0;

pub(super) fn audit(
    cluster: &mut Cluster,
    workload: &mut Workload,
    run: &mut SeedReport,
) -> Result<(), SimError> {
    // A link can be ended by a silence that is already over, so readiness must last.
    let mut ready_ticks = 0;
    let steady = |cluster: &mut Cluster| {
        ready_ticks = if cluster.ready() { ready_ticks + 1 } else { 0 };
        ready_ticks > 30
    };
    ensure(cluster.advance_until(RECOVERY_S + 0.5, steady), || "the cluster did not recover".to_owned())?;
    cluster.eval("dee.find('auditor'):rest()")?;
    for payer in workload.payers() {
        set_walking(cluster, payer)?;
    }
    cluster.advance(1.5);
    workload.stand_still(cluster);
    cluster.eval("dee.find('auditor'):halt()")?;
    let fell_silent = falls_silent(cluster);
    let mut traffic = None;
    if !fell_silent {
        cluster.advance_until(SILENCE_S, |cluster| {
            traffic = cluster.next_packet();
            traffic.is_some()
        });
    }

    workload.check(cluster, run)?;
    let audited = cluster.eval("return dee.find('auditor'):audit()")?;
    let [live, gone, inside, stones] =
        ["live", "gone", "inside", "stones"].map(|list| entities(&audited, list));
    ensure(fell_silent, || {
        let awake = live.iter().filter_map(|id| cluster.body(*id)).filter(|body| !body.asleep);
        format!(
            "the cluster never fell silent; awake are {:?}, and in flight is {traffic:?}",
            Vec::from_iter(awake)
        )
    })?;
    let bodies = live.iter().map(|id| only_body(cluster, *id)).collect::<Result<Vec<_>, _>>()?;
    cluster.advance_until(ORPHAN_S, |cluster| cluster.ghosts().iter().all(|id| !gone.contains(id)));
    for id in &gone {
        let remains = [
            (!cluster.body_copies(*id).is_empty(), "its body remains"),
            (cluster.ghosts().contains(id), "a ghost of it remains"),
            (inside.contains(id), "it never left the turnstile"),
        ];
        for (found, what) in remains {
            ensure(!found, || format!("entity {id} was destroyed, and {what}"))?;
        }
    }
    let in_main: Vec<_> = bodies.iter().filter(|body| body.zone_name.starts_with("main:")).collect();
    for body in &in_main {
        let (distance, counted) = (body.position.xz().amax(), inside.contains(&body.entity));
        let wrong = if counted { distance > TURNSTILE_M + CART_REACH_M } else { distance < TURNSTILE_M };
        ensure(!wrong, || format!("the turnstile is wrong about {body:?}"))?;
    }
    let riding = member(&audited, "riding");
    let land = land_audit::agreed_land(cluster, member(riding, "pits"))?;
    land_audit::check_support(cluster, &land, &in_main, member(riding, "carriers"))?;
    land_audit::check_scatter(cluster, &land, &stones)?;
    let forgotten = |cluster: &mut Cluster| {
        cluster.players().iter().all(|player| gone.iter().all(|id| player.replica.entity(*id).is_none()))
    };
    cluster.advance_until(RELOAD_GRACE_S, forgotten);
    for payer in workload.payers() {
        check_payments(cluster, payer)?;
        check_view(cluster, payer, &in_main, &gone)?;
    }
    let turn = cluster.longest_turn();
    ensure(turn <= LONGEST_TURN, || format!("the rules worked for {turn:?} without a pause"))?;
    let errors = cluster.take_script_errors();
    ensure(errors.is_empty(), || format!("a handler failed: {errors:?}"))?;
    ensure(run.kills > 0 && run.handoffs > 0 && run.confirmed > 0, || "the run tested too little".to_owned())
}

/// Sets a player walking, for [`check_view`] to find that client and zone still agree on where that leads.
fn set_walking(cluster: &mut Cluster, payer: &Payer) -> Result<(), SimError> {
    let steers = |cluster: &mut Cluster| cluster.replica(&payer.name).movement().is_some();
    ensure(cluster.advance_until(RECOVERY_S, steers), || format!("{} cannot steer", payer.name))?;
    cluster.replica(&payer.name).set_input(Input::toward(Vector::x(), 0.1));
    Ok(())
}

/// Whether a whole second passes with no packet sent: nothing is awake, and nothing is being sent again.
fn falls_silent(cluster: &mut Cluster) -> bool {
    let mut last = (cluster.now(), cluster.packets_sent());
    cluster.advance_until(SETTLING_S, |cluster| {
        if cluster.packets_sent() != last.1 {
            last = (cluster.now(), cluster.packets_sent());
        }
        cluster.now().seconds_after(last.0) > SILENCE_S
    })
}

fn member<'a>(table: &'a Value, key: &str) -> &'a Value {
    let Value::Table(table) = table else { panic!("the audit gives tables") };
    &table[&Key::Text(key.to_owned())]
}

fn entities(audited: &Value, list: &str) -> Vec<EntityId> {
    let Value::Table(list) = member(audited, list) else { return Vec::new() };
    list.values().filter_map(|value| if let Value::Entity(id) = value { Some(*id) } else { None }).collect()
}

/// An entity's one body, which must be at rest where the store has it.
fn only_body(cluster: &Cluster, id: EntityId) -> Result<BodyView, SimError> {
    let copies = cluster.body_copies(id);
    ensure(copies.len() <= 1, || format!("entity {id} has several bodies: {copies:?}"))?;
    let stored = cluster.servers().rules().and_then(|rules| rules.stored_body(id));
    let (Some(body), Some(stored)) = (cluster.body(id), stored) else {
        return Err(SimError::InvariantBroken(format!("entity {id} has no body")));
    };
    ensure(copies.len() == usize::from(body.node.is_some()), || {
        format!("no node has {body:?}, in a loaded zone")
    })?;
    let agree = body.asleep && stored.asleep && (body.position - stored.position).norm() < 0.01;
    ensure(agree, || format!("the zone has {body:?} and the store {stored:?}"))?;
    Ok(body)
}

/// Each payment that was confirmed happened once and in order, and no other did.
fn check_payments(cluster: &mut Cluster, payer: &Payer) -> Result<(), SimError> {
    let Payer { name, avatar, confirmed, refused, unanswered, .. } = payer;
    ensure(unanswered.is_empty(), || format!("{name} never had a reply to {unanswered:?}"))?;
    let mut confirmed = confirmed.clone();
    confirmed.sort_unstable();
    let expected: Vec<String> =
        confirmed.iter().zip(1..).map(|(payment, count)| format!("{payment} {count}")).collect();
    let told = cluster.told(name);
    ensure(told == expected, || {
        format!("{name} had {confirmed:?} confirmed and {refused:?} refused, but was told {told:?}")
    })?;
    let stored = cluster.eval(&format!("return dee.player('{name}').paid"))?;
    let seen = cluster.replica(name).entity(*avatar).and_then(|entity| entity.fields.get("paid").cloned());
    let paid = Value::Integer(confirmed.len() as i64);
    ensure(stored == paid && seen.as_ref() == Some(&paid), || {
        format!("{name} paid {paid:?}, has {stored:?} and sees {seen:?}")
    })
}

/// A client has each nearby body within a centimetre, predicts its own as well, and has nothing destroyed.
fn check_view(
    cluster: &mut Cluster,
    payer: &Payer,
    bodies: &[&BodyView],
    gone: &[EntityId],
) -> Result<(), SimError> {
    let (name, now, replica) = (&payer.name, cluster.now(), cluster.replica(&payer.name));
    let own =
        bodies.iter().find(|body| body.entity == payer.avatar).map(|body| body.position).unwrap_or_default();
    let close = |seen: Option<Vector>, truth: Vector| seen.is_some_and(|seen| (seen - truth).norm() < 0.01);
    let predicted = replica.movement().map(|movement| movement.position);
    ensure(close(predicted, own) && replica.settled(), || {
        format!("{name} is at {own:?} and predicts {predicted:?}")
    })?;
    for body in bodies.iter().filter(|body| (body.position - own).norm() < IN_VIEW_M) {
        let seen = seen_position(replica, now, body.entity);
        ensure(close(seen, body.position), || {
            let copy = |id| replica.entity(id).map(|it| (it.motion(), &it.mount));
            let carrier = copy(body.entity).and_then(|(_, mount)| copy(mount.as_ref()?.carrier));
            format!("{name} sees {seen:?} for {body:?}, from {:?} on {carrier:?}", copy(body.entity))
        })?;
    }
    ensure(gone.iter().all(|id| replica.entity(*id).is_none()), || {
        format!("{name} sees something that was destroyed")
    })
}
