//! The rules' side of a body: its last stored record, the requests on their way to it, and the sensors that
//! it is inside.

use std::mem;

use std::rc::Rc;

use dee_cluster_protocol::record::{Action, BodyRecord, Place, Request};
use dee_model::ids::EntityId;
use dee_model::space::{Vector, in_range};
use serde::{Deserialize, Serialize};

use super::{Callback, State, Step};
use crate::limits::MAX_WAITING_REQUESTS;
use crate::spatial::Filing;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Body {
    /// It has no events: they are handled in the commit that stores it.
    pub(crate) record: BodyRecord,
    /// False for an avatar whose player has quit, and for an entity that is held.
    pub(crate) present: bool,
    pub(crate) reseat: Option<Box<Reseat>>,
    /// Requests whose answers its entity's verbs and timers are waiting for.
    #[serde(skip)]
    pub(crate) awaited: u32,
    #[serde(skip)]
    pub(crate) filing: Filing,
}

impl Body {
    pub(crate) fn new(record: BodyRecord) -> Box<Self> {
        Box::new(Self { record, present: true, reseat: None, awaited: 0, filing: Filing::default() })
    }

    /// Where it has been dropped or sent, until it has been put there.
    pub(crate) fn destination(&self) -> Option<Place> {
        self.reseat.as_ref()?.place
    }
}

/// A drop or an edit to a placement, to be made to the record once no node owns the body. It cannot be refused.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reseat {
    pub(crate) position: Option<Vector>,
    pub(crate) yaw_radians: Option<f64>,
    /// Where it starts afresh, before the other two are applied.
    #[serde(default)]
    pub(crate) place: Option<Place>,
}

/// A request that has not been applied, or has not been answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub(crate) action: Action,
    /// The method that takes the answer.
    pub(crate) callback: Option<Callback>,
    /// The actor whose verb made it, who is told if that method refuses.
    #[serde(default)]
    pub(crate) actor: Option<EntityId>,
}

impl Pending {
    pub(crate) fn unanswered(action: Action) -> Self {
        Self { action, callback: None, actor: None }
    }
}

impl State {
    pub(crate) fn body(&self, id: EntityId) -> Option<&Body> {
        self.get(id)?.body.as_deref()
    }

    /// A body, for custody to change. No step is pushed, so it is not for use inside a transaction.
    pub(crate) fn body_mut(&mut self, id: EntityId) -> Option<&mut Body> {
        self.entities.get_mut(id)?.body.as_deref_mut()
    }

    /// The body of an entity that a script needs to have one.
    pub(crate) fn embodied(&self, id: EntityId) -> Result<&Body, String> {
        self.living(id)?.body.as_deref().ok_or_else(|| {
            format!(
                "{} has no body, since its type has no dynamic or visual representative",
                self.describe(id)
            )
        })
    }

    pub(crate) fn set_body(&mut self, id: EntityId, body: Option<Box<Body>>) {
        self.drop_requests(id);
        let old = mem::replace(&mut self.entity_mut(id).body, body);
        self.steps.push(Step::Embodied(id, old));
        self.refile(id);
    }

    /// Whether a record, from a node or from the store, is of its entity's type and somewhere that exists.
    pub(crate) fn can_store(&self, record: &BodyRecord) -> bool {
        let arrival = record.arrival.as_deref();
        let pending_move =
            arrival.and_then(|arrival| arrival.pending_move.as_ref()).map(|pending_move| pending_move.world);
        let mut worlds =
            [record.world].into_iter().chain(arrival.map(|it| it.place.world)).chain(pending_move);
        // A body that has left the world stops a little beyond its edge.
        let posed = in_range(record.pose.position / 2.0) && record.pose.rotation.coords.norm() < 2.0;
        posed
            && self.type_of(record.entity) == Some(record.entity_type)
            && worlds.all(|world| self.schema.has_numbered(world))
    }

    /// Gives a body from the store to its entity.
    pub(crate) fn restore_body(&mut self, id: EntityId, body: Box<Body>) -> Option<()> {
        self.occupants.extend(body.record.inside.iter().map(|sensor| (*sensor, id)));
        self.entities.get_mut(id)?.body = Some(body);
        self.refile(id);
        Some(())
    }

    pub(crate) fn set_present(&mut self, id: EntityId, present: bool) {
        if let Some(old) = self.body_mut(id).map(|body| mem::replace(&mut body.present, present)) {
            self.steps.push(Step::Presence(id, old));
            self.refile(id);
        }
    }

    pub(crate) fn reseat(&mut self, id: EntityId, reseat: Reseat) {
        let Some(body) = self.body_mut(id) else { return };
        let earlier = body.reseat.as_deref().copied().filter(|_| reseat.place.is_none()).unwrap_or_default();
        let old = body.reseat.replace(Box::new(Reseat {
            position: reseat.position.or(earlier.position),
            yaw_radians: reseat.yaw_radians.or(earlier.yaw_radians),
            place: reseat.place.or(earlier.place),
        }));
        self.steps.push(Step::Reseated(id, old));
        self.refile(id);
    }

    /// Asks a body's owner, if it has one, to give it up. Later requests are for wherever it goes next.
    pub(super) fn withdraw(&mut self, id: EntityId) {
        let Some(body) = self.body(id) else { return };
        let unjoin = (!body.record.joints.is_empty()).then_some(Action::Unjoin(None));
        for action in unjoin.into_iter().chain([Action::Withdraw]) {
            self.set_request(id, self.last_request(id) + 1, Some(Pending::unanswered(action)));
        }
    }

    fn last_request(&self, id: EntityId) -> u64 {
        let applied = self.body(id).map_or(0, |body| body.record.applied);
        self.requests
            .range((id, applied)..=(id, u64::MAX))
            .next_back()
            .map_or(applied, |((_, last), _)| *last)
    }

    /// Adds a request to an entity's channel.
    pub(crate) fn request(&mut self, id: EntityId, pending: Pending) -> Result<(), String> {
        let (applied, last) = (self.embodied(id)?.record.applied, self.last_request(id));
        // Custody's own request must always fit, and there is never more than one.
        if last - applied >= MAX_WAITING_REQUESTS && pending.action != Action::Withdraw {
            return Err(format!(
                "{} is at the limit of {MAX_WAITING_REQUESTS} waiting requests",
                self.describe(id)
            ));
        }
        self.set_request(id, last + 1, Some(pending));
        Ok(())
    }

    /// An entity's requests that are numbered after `number`, as they travel.
    pub(crate) fn requests_after(&self, id: EntityId, number: u64) -> impl Iterator<Item = Request> {
        self.requests.range((id, number.saturating_add(1))..=(id, u64::MAX)).map(|((_, number), pending)| {
            Request { number: *number, action: pending.action.clone(), answer: pending.callback.is_some() }
        })
    }

    /// Forgets the requests that a body's record shows applied, except those whose answer is still to come.
    pub(crate) fn retire_requests(&mut self, id: EntityId, applied: u64) {
        let done =
            self.requests.range((id, 0)..=(id, applied)).filter(|(_, pending)| pending.callback.is_none());
        for number in done.map(|((_, number), _)| *number).collect::<Vec<_>>() {
            self.set_request(id, number, None);
        }
    }

    /// Forgets a request that has been answered, and says what it was.
    pub(crate) fn take_answered(&mut self, id: EntityId, number: u64) -> Option<Pending> {
        let pending = self.requests.get(&(id, number))?.clone();
        self.set_request(id, number, None);
        Some(pending)
    }

    /// Has a request's answer go to another method or, given none, to nobody.
    pub(crate) fn redirect_request(&mut self, id: EntityId, number: u64, method: Option<Rc<str>>) {
        let mut pending = self.requests[&(id, number)].clone();
        pending.callback =
            pending.callback.zip(method).map(|(callback, method)| Callback { method, ..callback });
        self.set_request(id, number, Some(pending));
    }

    pub(super) fn drop_requests(&mut self, id: EntityId) {
        while let Some((&(_, number), _)) = self.requests.range((id, 0)..=(id, u64::MAX)).next() {
            self.set_request(id, number, None);
        }
    }

    /// Whether an entity's verbs and timers must wait for a zone's answer.
    pub(crate) fn is_waiting(&self, id: EntityId) -> bool {
        self.body(id).is_some_and(|body| body.awaited > 0)
    }

    fn set_request(&mut self, id: EntityId, number: u64, pending: Option<Pending>) {
        let old = self.swap_request(id, number, pending);
        self.steps.push(Step::Request(id, number, old.map(Box::new)));
    }

    pub(crate) fn swap_request(
        &mut self,
        id: EntityId,
        number: u64,
        new: Option<Pending>,
    ) -> Option<Pending> {
        let awaits =
            |pending: &Option<Pending>| u32::from(pending.as_ref().is_some_and(|it| it.callback.is_some()));
        let added = awaits(&new);
        let old = match new {
            Some(pending) => self.requests.insert((id, number), pending),
            None => self.requests.remove(&(id, number)),
        };
        let body = self.body_mut(id).expect("only a body has requests");
        body.awaited = body.awaited + added - awaits(&old);
        old
    }

    /// The bodies that are inside a sensor.
    pub(crate) fn inside(&self, sensor: EntityId) -> impl Iterator<Item = EntityId> {
        self.occupants.range((sensor, EntityId(0))..=(sensor, EntityId(u64::MAX))).map(|(_, body)| *body)
    }

    /// Records that a body is inside a sensor, or is not, and says whether that is news. `on_enter` and
    /// `on_leave` are called only for news, so they alternate.
    pub(crate) fn set_inside(&mut self, sensor: EntityId, body: EntityId, inside: bool) -> bool {
        let news = self.swap_inside(sensor, body, inside);
        if news {
            self.steps.push(Step::Occupancy { sensor, body, was_inside: !inside });
        }
        news
    }

    pub(super) fn swap_inside(&mut self, sensor: EntityId, body: EntityId, inside: bool) -> bool {
        if let Some(Body { record, .. }) = self.body_mut(body) {
            record.inside.retain(|other| *other != sensor);
            record.inside.extend(inside.then_some(sensor));
        }
        if inside { self.occupants.insert((sensor, body)) } else { self.occupants.remove(&(sensor, body)) }
    }
}
