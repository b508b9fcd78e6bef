//! The requests that owned bodies have yet to apply.

use std::collections::{BTreeMap, VecDeque};

use dee_cluster_protocol::record::{Action, Request};
use dee_model::ids::EntityId;
use dee_model::time::Time;

use crate::query::Query;

#[derive(Default)]
pub(crate) struct RequestQueue {
    requests: VecDeque<Request>,
    /// How far the first request has got.
    progress: Progress,
}

/// What is kept between attempts at a request that has to wait.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) first_tried: Option<Time>,
    pub(crate) query: Option<Query>,
}

impl RequestQueue {
    pub(crate) fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub(crate) fn front(&mut self) -> Option<(&Request, &mut Progress)> {
        Some((self.requests.front()?, &mut self.progress))
    }

    pub(crate) fn pop(&mut self) {
        self.progress = Progress::default();
        self.requests.pop_front();
    }
}

/// A queue for each body that has requests.
#[derive(Default)]
pub(crate) struct RequestQueues(BTreeMap<EntityId, RequestQueue>);

impl RequestQueues {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, entity: EntityId) -> bool {
        self.0.contains_key(&entity)
    }

    pub(crate) fn entities(&self) -> Vec<EntityId> {
        self.0.keys().copied().collect()
    }

    /// Queues a request if it is the next after `applied`. One that is early or repeated is dropped, and comes again.
    pub(crate) fn push(&mut self, entity: EntityId, applied: u64, request: Request) {
        let queued = self.0.get(&entity).map_or(0, |queue| queue.requests.len());
        if request.number == applied + queued as u64 + 1 {
            self.0.entry(entity).or_default().requests.push_back(request);
        }
    }

    /// Whether a body's next request is for a joint.
    pub(crate) fn is_joining(&self, entity: EntityId) -> bool {
        let next = self.0.get(&entity).and_then(|queue| queue.requests.front());
        next.is_some_and(|request| matches!(request.action, Action::Join(_)))
    }

    /// The query that a body's next request is waiting for.
    pub(crate) fn query_mut(&mut self, entity: EntityId) -> Option<&mut Query> {
        self.0.get_mut(&entity)?.progress.query.as_mut()
    }

    pub(crate) fn remove(&mut self, entity: EntityId) -> Option<RequestQueue> {
        self.0.remove(&entity)
    }

    pub(crate) fn restore(&mut self, entity: EntityId, queue: RequestQueue) {
        self.0.insert(entity, queue);
    }
}
