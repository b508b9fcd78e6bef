//! Admin requests that the rules have yet to answer. If the rules end, each gets an error.

use dee_admin_protocol::{AdminResult, AuthoredRequest, Outage, RequestId};
use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;

use crate::reply::reply;

#[derive(Debug, Default)]
pub(crate) struct ForwardedRequests(Vec<RequestId>);

impl ForwardedRequests {
    pub(crate) fn send(
        &mut self,
        id: RequestId,
        request: AuthoredRequest,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) {
        let Some(rules) = rules else { return reply(id, Err(Outage::NoRules.into()), out) };
        self.0.push(id);
        out.send(rules, ToConceptual::Command(id, request));
    }

    pub(crate) fn answer(&mut self, id: RequestId, result: AdminResult, out: &mut Outbox) {
        self.0.retain(|waiting| *waiting != id);
        reply(id, result, out);
    }

    pub(crate) fn rules_lost(&mut self, out: &mut Outbox) {
        self.0.drain(..).for_each(|id| reply(id, Err(Outage::RulesEnded.into()), out));
    }
}
