//! What the players' API needs of a gateway's process: its link to the rules, and its own endpoint.
//!
//! The manager is not involved, so the API goes on working while that is away.

use std::collections::BTreeMap;
use std::sync::mpsc as blocking;
use std::task::{Context, Poll};

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminError, AdminRequest, AdminResult, AuthoredRequest, Outage, RequestId};
use dee_cluster_protocol::message::{Message, ToConceptual, ToManager};
use dee_cluster_protocol::role::Outbox;
use dee_connection::Server;
use dee_model::ids::NodeId;
use dee_model::node::Role;
use dee_transport::link::LinkEvent;
use dee_web::{COMMAND_TIMEOUT, Cluster, Timing};
use tokio::sync::mpsc;

/// Commands that the rules may have left unanswered. Past it, another is refused.
const MAX_UNANSWERED: usize = 4096;
const ONLY_PLAYERS: &str = "a gateway serves only players";

type PendingRequest = (AuthoredRequest, blocking::Sender<AdminResult>);

/// The HTTP threads' end.
pub(super) struct PlayersApi {
    requests: mpsc::UnboundedSender<PendingRequest>,
    gateway: Server,
}

/// The end in the gateway's loop.
pub(super) struct RulesRelay {
    me: NodeId,
    requests: mpsc::UnboundedReceiver<PendingRequest>,
    rules: Option<NodeId>,
    last_number: u64,
    unanswered: BTreeMap<u64, blocking::Sender<AdminResult>>,
    unsent: Vec<PendingRequest>,
}

pub(super) fn connect(me: NodeId, gateway: Server) -> (PlayersApi, RulesRelay) {
    let (sender, requests) = mpsc::unbounded_channel();
    let (unanswered, unsent) = Default::default();
    let relay = RulesRelay { me, requests, rules: None, last_number: 0, unanswered, unsent };
    (PlayersApi { requests: sender, gateway }, relay)
}

impl Cluster for PlayersApi {
    fn request(&self, request: AdminRequest) -> AdminResult {
        // The rules would close this gateway's link for anything else.
        let command = match request {
            AdminRequest::Rules(command) if command.request.is_for_players() => command,
            _ => return Err(AdminError::failed(ONLY_PLAYERS)),
        };
        let (sender, answer) = blocking::channel();
        _ = self.requests.send((command, sender));
        answer.recv_timeout(COMMAND_TIMEOUT).map_err(|_| Outage::RulesSilent)?
    }

    fn servers(&self) -> Result<Vec<Server>, AdminError> {
        Ok(vec![self.gateway.clone()])
    }

    fn backup(&self, _: &mut dyn std::io::Write) -> Result<(), AdminError> {
        Err(AdminError::failed(ONLY_PLAYERS))
    }

    fn timings(&self, _: &NodeReport) -> [Timing; 2] {
        Default::default()
    }
}

impl RulesRelay {
    /// Ready when there is something to send.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        while let Poll::Ready(Some(request)) = self.requests.poll_recv(cx) {
            self.unsent.push(request);
        }
        if self.unsent.is_empty() { Poll::Pending } else { Poll::Ready(()) }
    }

    pub(super) fn send(&mut self, out: &mut Outbox) {
        for (command, answer) in self.unsent.drain(..) {
            match self.rules {
                None => _ = answer.send(Err(Outage::NoRules.into())),
                Some(_) if self.unanswered.len() >= MAX_UNANSWERED => {
                    _ = answer.send(Err(Outage::RulesSilent.into()));
                }
                Some(rules) => {
                    self.last_number += 1;
                    self.unanswered.insert(self.last_number, answer);
                    let call = RequestId { caller: self.me, number: self.last_number };
                    out.send(rules, ToConceptual::Command(call, command));
                }
            }
        }
    }

    pub(super) fn observe(&mut self, event: &LinkEvent<Message>) {
        match event {
            LinkEvent::Up(peer) if peer.role == Role::Conceptual => self.set_rules(Some(peer.id)),
            LinkEvent::Down(peer) if self.rules == Some(*peer) => self.set_rules(None),
            LinkEvent::Message(_, Message::Manager(ToManager::Answer(call, answer))) => {
                if let Some(waiting) = self.unanswered.remove(&call.number) {
                    _ = waiting.send(answer.clone());
                }
            }
            _ => {}
        }
    }

    fn set_rules(&mut self, rules: Option<NodeId>) {
        self.rules = rules;
        for waiting in std::mem::take(&mut self.unanswered).into_values() {
            _ = waiting.send(Err(Outage::RulesEnded.into()));
        }
    }
}
