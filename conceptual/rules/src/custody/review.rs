//! Decides, from how a body stands, what must be done with it.

use std::mem;

use dee_cluster_protocol::message::{Mail, ToManager};
use dee_cluster_protocol::record::{Action, BodyRecord, KindState};
use dee_model::ids::EntityId;
use dee_model::space::{Pose, Vector, yawed};

use super::lifted::set_down;
use crate::Conceptual;
use crate::state::{Pending, Reseat};
use dee_store::{Kind, RowKey};

impl Conceptual {
    pub(crate) fn review_bodies(&mut self) {
        while let Some(id) = self.custody.unreviewed.pop_first() {
            self.review_body(id);
        }
        if !self.custody.needs.is_empty() {
            let needs = mem::take(&mut self.custody.needs);
            self.tell_manager(ToManager::Need(needs));
        }
        for (zone, records) in mem::take(&mut self.custody.loads) {
            self.tell_manager(ToManager::Load(zone, records));
        }
        if !self.custody.mail.is_empty() {
            let mail = mem::take(&mut self.custody.mail);
            self.tell_manager(ToManager::Mail(mail));
        }
    }

    pub(super) fn review_body(&mut self, id: EntityId) {
        if self.custody.settled {
            self.return_if_fallen(id);
        }
        let (present, reseating, in_a_sensor) = {
            let mut state = self.state.borrow_mut();
            let Some(body) = state.body_mut(id) else { return };
            self.custody.unpark(id, &mut body.filing);
            (body.present, body.reseat.is_some(), !body.record.inside.is_empty())
        };
        if self.custody.owned.contains_key(&id) {
            if !present || reseating {
                self.withdraw(id);
            }
            return self.mail_requests(id);
        }
        let stale = if present && !reseating { None } else { self.last_stale_request(id) };
        if !self.custody.settled && (reseating || stale.is_some() || (!present && in_a_sensor)) {
            self.custody.after_roll.insert(id);
        } else if let Some(through) = stale {
            return self.waive_requests(id, through);
        } else if reseating {
            self.reseat(id);
        } else if !present {
            // Its owner was lost before it could say so.
            let state = self.state.borrow();
            let sensors = state.body(id).into_iter().flat_map(|body| &body.record.inside);
            self.departures.extend(sensors.map(|sensor| (*sensor, id)));
        }
        if present {
            self.place_unowned(id);
        }
    }

    /// Loads a body if its zone is open, and otherwise leaves it for when it is.
    fn place_unowned(&mut self, id: EntityId) {
        let mut state = self.state.borrow_mut();
        let record = &state.body(id).expect("it is under review").record;
        let catalog = &state.schema.catalog;
        let (Some(world), Some(entity_type)) =
            (catalog.world(record.world), catalog.types.get(&record.entity_type))
        else {
            return;
        };
        let busy = record.arrival.is_some() || state.requests_after(id, record.applied).next().is_some();
        let (zone, restless) = (world.zone_at(record.pose.position), busy || !record.asleep);
        if entity_type.is_scenery() && !busy {
            return;
        } else if self.custody.open.contains(&zone) {
            drop(state);
            let record = self.load(id);
            return self.custody.loads.entry(zone).or_default().push(record);
        }
        state.body_mut(id).expect("it is under review").filing.parked = Some(zone);
        self.custody.parked.insert(zone, id, (), self.custody.restoring);
        if restless {
            self.custody.want(zone);
        }
    }

    /// Asks a body's owner to give it up, unless that has been asked already.
    fn withdraw(&mut self, id: EntityId) {
        self.change(|state| {
            if !state.requests_after(id, 0).any(|request| request.action == Action::Withdraw) {
                let request = Pending::unanswered(Action::Withdraw);
                state.request(id, request).expect("the body exists, and this request always fits");
            }
        });
    }

    fn mail_requests(&mut self, id: EntityId) {
        let state = self.state.borrow();
        let (Some(body), Some(mailed)) = (state.body(id), self.custody.owned.get_mut(&id)) else { return };
        for request in state.requests_after(id, body.record.applied.max(*mailed)) {
            *mailed = request.number;
            self.custody.mail.push((id, Mail::Request(request)));
        }
    }

    /// Moves a body that nobody owns to where it has been dropped or sent, or its edited placement says.
    fn reseat(&mut self, id: EntityId) {
        if let Some(body) = self.state.borrow_mut().body_mut(id)
            && let Some(reseat) = body.reseat.take()
        {
            move_record(&mut body.record, *reseat);
        }
        self.journal.mark(RowKey::of(Kind::Body, id));
        self.file_scenery(id);
        self.send_whereabouts(id);
    }
}

fn move_record(record: &mut BodyRecord, reseat: Reseat) {
    reseat.place.into_iter().for_each(|place| set_down(record, place));
    let edited = |pose: Pose| Pose {
        position: reseat.position.unwrap_or(pose.position),
        rotation: reseat.yaw_radians.map_or(pose.rotation, yawed),
    };
    record.pose = if let KindState::Driven { home, .. } = &mut record.state {
        // A door that stands open is as far open in its new place.
        let back = home.rotation.inverse();
        let driven = Pose {
            position: back * (record.pose.position - home.position),
            rotation: back * record.pose.rotation,
        };
        **home = edited(**home);
        home.then(&driven)
    } else {
        edited(record.pose)
    };
    record.epoch = record.epoch.handed_off();
    (record.velocity, record.spin, record.asleep) = (Vector::zeros(), Vector::zeros(), false);
}
