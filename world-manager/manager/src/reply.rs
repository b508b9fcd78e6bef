use dee_admin_protocol::{AdminResult, RequestId};
use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::Outbox;

/// Answers an admin request.
pub(crate) fn reply(request: RequestId, result: AdminResult, out: &mut Outbox) {
    out.send(request.caller, Message::Operator(request.number, result));
}
