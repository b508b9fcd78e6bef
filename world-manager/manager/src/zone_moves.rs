//! Admin requests that move a zone or drain a node. Each is answered only when its zones have moved.

use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminError, AdminReply, Outage, RequestId};
use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{NodeId, ZoneId};
use dee_model::time::Time;

use crate::membership::Membership;
use crate::placement::Placement;
use crate::reply::reply;
use crate::status_polls::{PollTopic, StatusPolls};

/// It is long enough for a zone's old node to hand off the bodies that it had there.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    Zone { zone: ZoneId, to: NodeId, arrived: bool },
    Drain(NodeId),
}

/// What a request is still waiting for; `None` if it is done.
pub(crate) type MoveProgress = Result<Option<Move>, AdminError>;

/// Pins a zone to a node or, with no node, unpins it.
pub(crate) fn pin(
    (zone, node): (&str, Option<&str>),
    catalog: Option<&Catalog>,
    members: &Membership,
    placement: &mut Placement,
    out: &mut Outbox,
) -> MoveProgress {
    let zone = catalog.ok_or(Outage::Starting)?.zone_named(zone).ok_or_else(|| {
        AdminError::failed(format!(
            "there is no zone {zone:?}; a zone is WORLD:COLUMN:ROW, such as main:-1:0, as `dee status` lists them"
        ))
    })?;
    let Some(node) = node else {
        placement.unpin(zone);
        return Ok(None);
    };
    let to = members.dynamic_named(node)?;
    placement.pin(zone, to);
    out.send(to, ToDynamic::Drained(false));
    Ok(Some(Move::Zone { zone, to, arrived: false }))
}

pub(crate) fn drain(
    name: &str,
    members: &Membership,
    placement: &mut Placement,
    out: &mut Outbox,
) -> MoveProgress {
    let node = members.dynamic_named(name)?;
    if !placement.drain(node) {
        return Err(AdminError::failed(format!(
            "no other dynamic node can take the zones of {name}; start one with `dee node dynamic`"
        )));
    }
    out.send(node, ToDynamic::Drained(true));
    Ok(Some(Move::Drain(node)))
}

pub(crate) fn undrain(
    name: &str,
    members: &Membership,
    placement: &mut Placement,
    out: &mut Outbox,
) -> MoveProgress {
    let node = members.dynamic_named(name)?;
    placement.undrain(node);
    out.send(node, ToDynamic::Drained(false));
    Ok(None)
}

#[derive(Debug, Default)]
pub(crate) struct PendingMoves {
    /// Each with the time of its next check.
    moves: Vec<(Time, RequestId, Move)>,
}

impl PendingMoves {
    /// Answers a request that has finished or failed, and keeps any other to check later.
    pub(crate) fn track(&mut self, now: Time, request: RequestId, progress: MoveProgress, out: &mut Outbox) {
        match progress {
            Ok(Some(pending)) => self.moves.push((now + CHECK_INTERVAL, request, pending)),
            finished => reply(request, finished.map(|_| AdminReply::Done), out),
        }
    }

    pub(crate) fn next_check(&self) -> Option<Time> {
        self.moves.iter().map(|(due, ..)| *due).min()
    }

    pub(crate) fn check_due(
        &mut self,
        now: Time,
        placement: &Placement,
        members: &Membership,
        polls: &mut StatusPolls,
        out: &mut Outbox,
    ) {
        for (_, request, pending) in self.take_due(now) {
            let progress = match pending {
                Move::Zone { arrived: true, .. } => Ok(None),
                Move::Zone { zone, to, .. } if placement.pinned_to(zone) != Some(to) => {
                    Err(AdminError::failed("that node ended or was drained, or the zone was moved again"))
                }
                Move::Zone { zone, to, .. } => {
                    Ok(Some(Move::Zone { zone, to, arrived: placement.holder(zone) == Some(to) }))
                }
                Move::Drain(node) if !placement.is_draining(node) => Err(AdminError::failed(
                    "that node ended, or was put back in service, before it was empty",
                )),
                Move::Drain(node) if placement.zones_of(node).next().is_some() => Ok(Some(pending)),
                Move::Drain(node) => {
                    polls.start(now, request, PollTopic::Drained(node), members, out);
                    continue;
                }
            };
            self.track(now, request, progress, out);
        }
    }

    /// Takes the place of [`Self::check_due`] once the world is stopping.
    pub(crate) fn abandon_due(&mut self, now: Time, out: &mut Outbox) {
        self.take_due(now)
            .into_iter()
            .for_each(|(_, request, _)| reply(request, Err(Outage::Stopping.into()), out));
    }

    /// A drained node that has no zones has been asked whether it still owns bodies.
    pub(crate) fn drain_polled(
        &mut self,
        now: Time,
        request: RequestId,
        node: NodeId,
        report: Option<NodeReport>,
        out: &mut Outbox,
    ) {
        let is_empty = report.is_some_and(|report| report.bodies == 0);
        self.track(now, request, Ok((!is_empty).then_some(Move::Drain(node))), out);
    }

    fn take_due(&mut self, now: Time) -> Vec<(Time, RequestId, Move)> {
        self.moves.extract_if(.., |(due, ..)| now >= *due).collect()
    }
}
