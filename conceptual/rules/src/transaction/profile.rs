//! What each handler has cost.

use std::rc::Rc;
use std::time::Duration;

use dee_admin_protocol::debugging::HandlerCost;
use dee_compiler::MAY_ACT;
use rustc_hash::FxHashMap;

use super::handler::Handler;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Profile {
    /// Time since some fixed instant. A core has no clock, so unless its shell sets this every handler takes zero time.
    stopwatch: Option<Box<dyn Fn() -> Duration>>,

    /// Each with its name again, so that one look-up gives both.
    costs: FxHashMap<Rc<str>, (Rc<str>, HandlerCost)>,
    /// The name of the running handler, in a buffer that is used again.
    running: String,
}

impl Profile {
    pub(super) fn set_stopwatch(&mut self, stopwatch: Box<dyn Fn() -> Duration>) {
        self.stopwatch = Some(stopwatch);
    }

    pub(crate) fn read_stopwatch(&self) -> Duration {
        self.stopwatch.as_ref().map_or(Duration::ZERO, |stopwatch| stopwatch())
    }

    pub(crate) fn milliseconds_since(&self, started: Duration) -> f64 {
        self.read_stopwatch().saturating_sub(started).as_secs_f64() * 1e3
    }

    pub(crate) fn begin(&mut self, handler: Handler, state: &State) -> Duration {
        let title = |id| state.entities.blueprint(id).map_or("?", |blueprint| blueprint.title());
        self.running.clear();
        self.running.extend(match handler {
            Handler::Method(id, name) => [title(id), ":", name, ""],
            Handler::Verb(id, name) => [title(id), " verb ", name, ""],
            Handler::When(id, name) => [title(id), " verb ", name, " (when)"],
            Handler::Veto(id) => [title(id), ":", MAY_ACT, ""],
            Handler::Draw(_, name) => ["screen ", name, "", ""],
            Handler::Other(name) => [name, "", "", ""],
        });
        self.read_stopwatch()
    }

    /// Counts the handler that has just run, and gives its name.
    pub(crate) fn end(&mut self, started: Duration, failed: bool) -> Rc<str> {
        let milliseconds = self.milliseconds_since(started);
        let (name, cost) = match self.costs.get_mut(&*self.running) {
            Some(cost) => cost,
            None => {
                let name = Rc::<str>::from(&*self.running);
                self.costs.entry(name.clone()).or_insert((name, HandlerCost::default()))
            }
        };
        cost.calls += 1;
        cost.errors += u64::from(failed);
        cost.total_ms += milliseconds;
        cost.max_ms = cost.max_ms.max(milliseconds);
        name.clone()
    }

    /// Every handler that has run, the costliest first.
    pub(crate) fn costs(&self) -> Vec<HandlerCost> {
        let named =
            |(name, cost): &(Rc<str>, HandlerCost)| HandlerCost { handler: name.to_string(), ..cost.clone() };
        let mut costs: Vec<_> = self.costs.values().map(named).collect();
        costs.sort_by(|a, b| {
            b.total_ms.total_cmp(&a.total_ms).then_with(|| (b.calls, &a.handler).cmp(&(a.calls, &b.handler)))
        });
        costs
    }
}
