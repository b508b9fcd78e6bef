//! What the HTTP API needs of the manager's process: operators' links to the manager itself, and the store.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminError, AdminRequest, AdminResult};
use dee_connection::Server;
use dee_model::wire;
use dee_operator::{Access, Operator};
use dee_store::StoreLocation;
use dee_web::{COMMAND_TIMEOUT, Cluster, Timing};

use super::shell_metrics::ShellMetrics;

/// Links that are kept open between requests.
const MAX_IDLE_LINKS: usize = 8;

pub(super) struct ManagerApi {
    access: Access,
    store: Option<StoreLocation>,
    idle: Mutex<Vec<Operator>>,
}

impl ManagerApi {
    pub(super) fn new(access: Access, store: Option<StoreLocation>) -> Self {
        Self { access, store, idle: Mutex::default() }
    }

    /// Lends a link. One on which anything has failed is not used again.
    fn with_link<T>(&self, borrow: impl FnOnce(&mut Operator) -> Result<T>) -> Result<T, AdminError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let lend = || {
            let kept = idle().pop();
            let mut operator = kept.map_or_else(|| Operator::connect(&self.access), Ok)?;
            operator.reply_timeout = COMMAND_TIMEOUT;
            let outcome = borrow(&mut operator)?;
            let mut idle = idle();
            idle.truncate(MAX_IDLE_LINKS - 1);
            idle.push(operator);
            anyhow::Ok(outcome)
        };
        lend().map_err(|error| AdminError::unavailable(format_args!("{error:#}")))
    }
}

impl Cluster for ManagerApi {
    fn request(&self, request: AdminRequest) -> AdminResult {
        self.with_link(|operator| operator.send(request))?
    }

    fn servers(&self) -> Result<Vec<Server>, AdminError> {
        self.with_link(Operator::servers)
    }

    fn backup(&self, to: &mut dyn std::io::Write) -> Result<(), AdminError> {
        let store = self
            .store
            .as_ref()
            .ok_or_else(|| AdminError::failed("the manager was given no store; use `dee backup`"))?;
        store.back_up(to).map(drop).map_err(AdminError::failed)
    }

    fn timings(&self, report: &NodeReport) -> [Timing; 2] {
        let ShellMetrics { ticks, commits, .. } = wire::decode(&report.meters).unwrap_or_default();
        [ticks, commits].map(|histogram| Timing { count: histogram.count(), seconds: histogram.sum_seconds })
    }
}
