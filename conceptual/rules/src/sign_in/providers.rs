//! Requests that wait while the rules' shell talks to an OpenID Connect provider.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use dee_accounts::{
    AttemptLimiter, AttemptSource, ProviderAnswer, ProviderJob, ProviderOutcome, SecretSource,
};
use dee_admin_protocol::sign_in::ProviderStep;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RequestId};
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::NodeId;

use crate::admin_errors::missing;
use crate::transaction::Transactions;

/// For each provider. Past it, a sign-in is refused and told to try again.
const MAX_WAITING: usize = 256;

struct WaitingRequest {
    provider: String,
    source: Option<AttemptSource>,
    reply_to: (NodeId, RequestId),
}

#[derive(Default)]
pub(super) struct ProviderRequests {
    waiting: BTreeMap<u64, WaitingRequest>,
    jobs: VecDeque<ProviderJob>,
    last_number: u64,
}

impl ProviderRequests {
    pub(super) fn push(
        &mut self,
        tx: &Transactions,
        attempts: &mut AttemptLimiter,
        (step, address): (ProviderStep, Option<IpAddr>),
        reply_to: (NodeId, RequestId),
    ) -> Result<(), AdminError> {
        let provider = tx.vm().content.sign_in.get(&step.provider).cloned();
        let provider = provider.ok_or_else(|| missing("this game has no such way to sign in"))?;
        if self.waiting.values().filter(|it| it.provider == step.provider).count() >= MAX_WAITING {
            return Err(AdminError::new(
                AdminErrorKind::RateLimited,
                "too many are signing in; try again in a moment",
            ));
        }
        let source = address.map(AttemptSource::address);
        attempts.count(source.as_slice(), tx.now())?;
        self.last_number += 1;
        self.waiting
            .insert(self.last_number, WaitingRequest { provider: step.provider.clone(), source, reply_to });
        self.jobs.push_back(ProviderJob { number: self.last_number, provider, step });
        Ok(())
    }

    pub(super) fn take_job(&mut self) -> Option<ProviderJob> {
        self.jobs.pop_front()
    }

    /// Answers a request. Only one that has failed goes on counting against its address.
    pub(super) fn finish(
        &mut self,
        tx: &mut Transactions,
        attempts: &mut AttemptLimiter,
        secrets: &mut SecretSource,
        ProviderOutcome { number, result }: ProviderOutcome,
    ) {
        let Some(WaitingRequest { provider, source, reply_to }) = self.waiting.remove(&number) else {
            return;
        };
        match &result {
            Ok(_) => source.iter().for_each(|source| attempts.refund(source)),
            Err(error) => {
                let now = tx.now();
                tx.log.write(now, false, format!("a sign-in with {provider} has failed: {error}"));
            }
        }
        let answer = result.map(|answer| match answer {
            ProviderAnswer::Begun(authorization) => AdminReply::Authorization(authorization),
            ProviderAnswer::Verified(identity) => {
                AdminReply::Ticket(tx.change(|state| state.accounts_mut().issue_ticket(secrets, identity)))
            }
        });
        tx.journal.reply(reply_to.0, ToManager::Answer(reply_to.1, answer));
    }
}
