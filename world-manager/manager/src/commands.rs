//! Operators' commands, and the errands that answer one only when its work is done.

use std::collections::BTreeSet;
use std::time::Duration;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminError, AdminReply, AdminRequest, AdminResult, Outage, RequestId};
use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{NodeId, ZoneId};
use dee_model::node::Role;
use dee_model::time::Time;

use super::Manager;
use super::survey::Purpose;

/// How often an errand is looked at. It is long enough for a zone's old node to hand off what it had there.
const CHECK_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
enum Errand {
    Move { zone: ZoneId, to: NodeId, arrived: bool },
    Drain(NodeId),
}

#[derive(Debug, Default)]
enum Stop {
    #[default]
    Running,
    /// These dynamic nodes have yet to save.
    Halting(BTreeSet<NodeId>),
    Committing,
    Stopped,
}

#[derive(Debug, Default)]
pub(super) struct Errands {
    running: Vec<(Time, RequestId, Errand)>,
    /// Commands that the rules have yet to answer.
    with_rules: Vec<RequestId>,
    stop: Stop,
    awaiting_stop: Vec<RequestId>,
}

impl Errands {
    pub(super) fn stopping(&self) -> bool {
        !matches!(self.stop, Stop::Running)
    }

    pub(super) fn halted(&mut self, node: NodeId) {
        if let Stop::Halting(waiting) = &mut self.stop {
            waiting.remove(&node);
        }
    }

    pub(super) fn next_check(&self) -> Option<Time> {
        self.running.iter().map(|(due, ..)| *due).min()
    }
}

pub(super) fn answer(call: RequestId, answer: AdminResult, out: &mut Outbox) {
    out.send(call.caller, Message::Operator(call.number, answer));
}

impl Manager {
    pub(super) fn command(
        &mut self,
        now: Time,
        caller: NodeId,
        number: u64,
        command: AdminRequest,
        out: &mut Outbox,
    ) {
        let call = RequestId { caller, number };
        let errand = match command {
            AdminRequest::Status => return self.survey(now, call, Purpose::Status, out),
            AdminRequest::Bodies(entities) => return self.survey(now, call, Purpose::Bodies(entities), out),
            AdminRequest::Mind(creature) => return self.survey(now, call, Purpose::Mind(creature), out),
            AdminRequest::Stop => return self.stop(call, out),
            _ if self.errands.stopping() => Err(Outage::Stopping.into()),
            AdminRequest::Rules(_) if self.rules.is_none() => Err(Outage::NoRules.into()),
            AdminRequest::Rules(command) => {
                self.errands.with_rules.push(call);
                return self.tell_rules(ToConceptual::Command(call, command), out);
            }
            AdminRequest::MoveZone { zone, node } => self.move_zone(&zone, node.as_deref(), out),
            AdminRequest::Drain(node) => self.drain(&node, out).map(Some),
            AdminRequest::Undrain(node) => self.undrain(&node, out).map(|()| None),
        };
        match errand {
            Ok(Some(errand)) => self.errands.running.push((now + CHECK_EVERY, call, errand)),
            done => answer(call, done.map(|_| AdminReply::Done), out),
        }
    }

    pub(super) fn rules_answered(&mut self, call: RequestId, mut result: AdminResult, out: &mut Outbox) {
        self.errands.with_rules.retain(|waiting| *waiting != call);
        if let Ok(AdminReply::Entities(entities)) = &mut result {
            for body in entities.iter_mut().filter_map(|entity| entity.body.as_mut()) {
                self.name_places(body, self.placement.holder(body.zone));
            }
        }
        answer(call, result, out);
    }

    pub(super) fn rules_lost(&mut self, out: &mut Outbox) {
        let errands = &mut self.errands;
        for call in errands.with_rules.drain(..).chain(errands.awaiting_stop.drain(..)) {
            answer(call, Err(Outage::RulesEnded.into()), out);
        }
    }

    fn dynamic_named(&self, name: &str) -> Result<NodeId, AdminError> {
        let dynamics = || self.peers.values().filter(|peer| peer.role == Role::Dynamic);
        match Vec::from_iter(dynamics().filter(|peer| peer.name == name))[..] {
            [peer] => Ok(peer.id),
            [] => {
                let names: BTreeSet<&str> = dynamics().map(|peer| peer.name.as_str()).collect();
                Err(AdminError::failed(format!(
                    "there is no dynamic node {name:?}; there are: {}",
                    Vec::from_iter(names).join(", ")
                )))
            }
            _ => Err(AdminError::failed(format!(
                "more than one dynamic node is named {name}; stop one, and give it another --name"
            ))),
        }
    }

    fn move_zone(
        &mut self,
        zone: &str,
        node: Option<&str>,
        out: &mut Outbox,
    ) -> Result<Option<Errand>, AdminError> {
        let catalog = self.catalog.as_ref().ok_or(Outage::Starting)?;
        let zone = catalog.zone_named(zone).ok_or_else(|| {
            AdminError::failed(format!("there is no zone {zone:?}; a zone is WORLD:COLUMN:ROW, such as main:-1:0, as `dee status` lists them"))
        })?;
        let Some(node) = node else {
            self.placement.unpin(zone);
            return Ok(None);
        };
        let to = self.dynamic_named(node)?;
        self.placement.pin(zone, to);
        out.send(to, ToDynamic::Drained(false));
        Ok(Some(Errand::Move { zone, to, arrived: false }))
    }

    fn drain(&mut self, name: &str, out: &mut Outbox) -> Result<Errand, AdminError> {
        let node = self.dynamic_named(name)?;
        if !self.placement.drain(node) {
            return Err(AdminError::failed(format!(
                "no other dynamic node can take the zones of {name}; start one with `dee node dynamic`"
            )));
        }
        out.send(node, ToDynamic::Drained(true));
        Ok(Errand::Drain(node))
    }

    fn undrain(&mut self, name: &str, out: &mut Outbox) -> Result<(), AdminError> {
        let node = self.dynamic_named(name)?;
        self.placement.undrain(node);
        out.send(node, ToDynamic::Drained(false));
        Ok(())
    }

    pub(super) fn run_errands(&mut self, now: Time, out: &mut Outbox) {
        self.advance_stop(out);
        let due: Vec<_> = self.errands.running.extract_if(.., |(due, ..)| now >= *due).collect();
        for (_, call, errand) in due {
            let again = match errand {
                _ if self.errands.stopping() => Err(Outage::Stopping.into()),
                Errand::Move { arrived: true, .. } => Ok(None),
                Errand::Move { zone, to, .. } if self.placement.pinned_to(zone) != Some(to) => {
                    Err(AdminError::failed("that node ended or was drained, or the zone was moved again"))
                }
                Errand::Move { zone, to, .. } => {
                    Ok(Some(Errand::Move { zone, to, arrived: self.placement.holder(zone) == Some(to) }))
                }
                Errand::Drain(node) if !self.placement.is_draining(node) => Err(AdminError::failed(
                    "that node ended, or was put back in service, before it was empty",
                )),
                Errand::Drain(node) if self.placement.zones_of(node).next().is_some() => Ok(Some(errand)),
                Errand::Drain(node) => {
                    self.survey(now, call, Purpose::Drained(node), out);
                    continue;
                }
            };
            match again {
                Ok(Some(errand)) => self.errands.running.push((now + CHECK_EVERY, call, errand)),
                done => answer(call, done.map(|_| AdminReply::Done), out),
            }
        }
    }

    pub(super) fn drain_checked(
        &mut self,
        now: Time,
        call: RequestId,
        node: NodeId,
        report: Option<NodeReport>,
        out: &mut Outbox,
    ) {
        if report.is_some_and(|report| report.bodies == 0) {
            answer(call, Ok(AdminReply::Done), out);
        } else {
            self.errands.running.push((now + CHECK_EVERY, call, Errand::Drain(node)));
        }
    }

    fn stop(&mut self, call: RequestId, out: &mut Outbox) {
        self.errands.awaiting_stop.push(call);
        match self.errands.stop {
            Stop::Running => {
                self.tell_dynamics(&ToDynamic::Halt, out);
                self.errands.stop = Stop::Halting(self.nodes(Role::Dynamic).collect());
            }
            Stop::Committing if self.rules.is_none() => self.rules_lost(out),
            Stop::Halting(_) | Stop::Committing => {}
            Stop::Stopped => self.stopped(out),
        }
    }

    /// The rules stop last, and on the same link as the nodes' final saves, so those are committed.
    fn advance_stop(&mut self, out: &mut Outbox) {
        if matches!(&self.errands.stop, Stop::Halting(waiting) if waiting.is_empty()) {
            self.errands.stop = Stop::Committing;
            match self.rules {
                Some(rules) => out.send(rules, ToConceptual::Stop),
                None => self.rules_lost(out),
            }
        }
    }

    pub(super) fn stopped(&mut self, out: &mut Outbox) {
        self.errands.stop = Stop::Stopped;
        self.errands.awaiting_stop.drain(..).for_each(|call| answer(call, Ok(AdminReply::Done), out));
    }
}
