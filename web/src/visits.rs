//! The clients that play for callers of the API. One joins with a caller's first request as a player, and quits
//! when that caller has been silent for a while.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use dee_brain::Visitor;
use dee_protocol::client::Credential;
use dee_replica::{Gateways, JoinError};
use tokio::sync::OnceCell;

use crate::guard::Bearer;
use crate::problem::{Problem, Result};
use crate::world::{World, wait};

/// Past this, another player is refused.
const MAX_VISITS: usize = 100;
const IDLE: Duration = Duration::from_secs(120);

struct Visit {
    visitor: OnceCell<Arc<Visitor>>,
    last_used: Mutex<Instant>,
}

type ByName = HashMap<String, Arc<Visit>>;

#[derive(Clone, Default)]
pub(crate) struct Visits(Arc<Mutex<ByName>>);

impl Visits {
    fn lock(&self) -> MutexGuard<'_, ByName> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A caller's client, if it is in the world.
    pub(crate) fn current(&self, name: &str) -> Option<Arc<Visitor>> {
        let visit = self.lock().get(name)?.clone();
        *visit.last_used.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        visit.visitor.get().filter(|visitor| visitor.ending().is_none()).cloned()
    }

    /// A caller's client, which joins if it has to.
    pub(crate) async fn enter(&self, world: &World, bearer: &Bearer) -> Result<Arc<Visitor>> {
        let name = &bearer.caller.name;
        if let Some(visitor) = self.current(name) {
            return Ok(visitor);
        }
        let (visit, cluster, bearer) = (self.open(name)?, world.0.clone(), bearer.clone());
        let join = move || {
            let servers = cluster.servers().map_err(Problem::unavailable)?;
            let gateways =
                Gateways::new(&servers).ok_or_else(|| Problem::unavailable("there is no gateway"))?;
            match Visitor::enter(&bearer.caller.name, Credential::Token(bearer.token.0), gateways) {
                Ok(visitor) => Ok(Arc::new(visitor)),
                Err(JoinError::Refused(_, reason) | JoinError::Name(_, reason)) => {
                    Err(Problem::refused(reason))
                }
                Err(error) => Err(Problem::unavailable(error)),
            }
        };
        visit.visitor.get_or_try_init(|| wait(join)).await.cloned()
    }

    fn open(&self, name: &str) -> Result<Arc<Visit>> {
        let mut visits = self.lock();
        visits.retain(|_, visit| visit.visitor.get().is_none_or(|visitor| visitor.ending().is_none()));
        if let Some(visit) = visits.get(name) {
            return Ok(visit.clone());
        } else if visits.len() >= MAX_VISITS {
            return Err(Problem::too_many(format!(
                "{MAX_VISITS} players are in the world through this API already"
            )));
        }
        let visit = Arc::new(Visit { visitor: OnceCell::new(), last_used: Instant::now().into() });
        visits.insert(name.to_owned(), visit.clone());
        tokio::spawn(self.clone().end_when_idle(name.to_owned(), Arc::downgrade(&visit)));
        Ok(visit)
    }

    async fn end_when_idle(self, name: String, visit: std::sync::Weak<Visit>) {
        let last_used = || Some(*visit.upgrade()?.last_used.lock().unwrap_or_else(PoisonError::into_inner));
        while let Some(last_used) = last_used() {
            if last_used.elapsed() >= IDLE {
                return self.leave(&name).await;
            }
            tokio::time::sleep_until((last_used + IDLE).into()).await;
        }
    }

    /// Takes a caller's avatar out of the world, if it came in this way.
    pub(crate) async fn leave(&self, name: &str) {
        let visit = self.lock().remove(name);
        // Quitting waits for the gateway.
        _ = tokio::task::spawn_blocking(move || drop(visit)).await;
    }
}
