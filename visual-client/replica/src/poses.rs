//! Where each entity is drawn: as predicted, on its carrier, or on its own track.

use dee_model::body::Stance;
use dee_model::ids::EntityId;
use dee_model::input::{Control, MovementState};
use dee_model::mount::MAX_MOUNT_DEPTH;
use dee_model::space::{Pose, yaw_of};
use dee_model::time::Time;

use crate::prediction::Prediction;
use crate::scene::Scene;

#[derive(Clone, Copy)]
pub(crate) struct Poses<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) prediction: Option<&'a Prediction>,
}

impl<'a> Poses<'a> {
    pub(crate) fn drawn(self, id: EntityId, now: Time, render_time: Time) -> Option<Pose> {
        let (mut id, mut on_carrier) = (id, None::<Pose>);
        for _ in 0..MAX_MOUNT_DEPTH {
            let Some((carrier, local)) = self.place_on_carrier(id).filter(|_| self.predicting(id).is_none())
            else {
                break;
            };
            (id, on_carrier) = (carrier, Some(on_carrier.map_or(local, |inner| local.then(&inner))));
        }
        let pose = self.drawn_alone(id, now, render_time)?;
        Some(on_carrier.map_or(pose, |local| pose.then(&local)))
    }

    fn drawn_alone(self, id: EntityId, now: Time, render_time: Time) -> Option<Pose> {
        let tracked = || Some(self.scene.entity(id)?.pose_at(render_time));
        match self.prediction {
            Some(prediction) if self.predicting(id).is_some() => {
                Some(prediction.drawn(now, self.scene.view(), render_time))
            }
            // Its mount comes on the stream, so it can be later than the snapshot which says that it is carried.
            Some(_) if self.scene.avatar() == Some(id) => Some(self.avatar_movement()?.pose()),
            Some(prediction) => Some(prediction.drawn_other(id, tracked()?, now)),
            None => tracked(),
        }
    }

    /// Whether an entity may be drawn anywhere but on its own track.
    pub(crate) fn is_special(self, id: EntityId) -> bool {
        self.scene.avatar() == Some(id)
            || self.predicting(id).is_some()
            || self.prediction.is_some_and(|prediction| prediction.has_offset(id))
            || self.scene.entity(id).is_some_and(|entity| entity.mount.is_some())
    }

    pub(crate) fn stance(self, id: EntityId, render_time: Time) -> Stance {
        let own = || self.avatar_movement().filter(|_| self.scene.avatar() == Some(id));
        match self.predicting(id).map(Prediction::movement).or_else(own) {
            Some(movement) => movement.stance,
            None => self.scene.entity(id).map(|entity| entity.stance_at(render_time)).unwrap_or_default(),
        }
    }

    /// The avatar after every input so far. While it steers, that is in its seat on the predicted carrier.
    pub(crate) fn avatar_movement(self) -> Option<MovementState> {
        let movement = self.prediction?.movement();
        let Control::Steers(steered) = self.prediction?.control() else { return Some(movement) };
        let place = self.place_on_carrier(self.scene.avatar()?).filter(|(carrier, _)| *carrier == steered);
        let Pose { position, rotation } = movement.pose().then(&place.unwrap_or_default().1);
        let MovementState { momentum, grounded, .. } = movement;
        Some(MovementState {
            position,
            yaw: yaw_of(rotation),
            momentum,
            grounded,
            ..MovementState::default()
        })
    }

    /// The prediction, if it is of this entity.
    fn predicting(self, id: EntityId) -> Option<&'a Prediction> {
        self.prediction.filter(|prediction| match prediction.control() {
            Control::Itself => self.scene.avatar() == Some(id),
            Control::Steers(carrier) => carrier == id,
            Control::Carried => false,
        })
    }

    /// A rider's carrier, if that is in view, and its pose in the carrier's frame.
    fn place_on_carrier(self, id: EntityId) -> Option<(EntityId, Pose)> {
        let mount = self.scene.entity(id)?.mount.as_ref()?;
        let carrier = self.scene.catalog().types.get(&self.scene.entity(mount.carrier)?.entity_type)?;
        Some((mount.carrier, mount.local_pose(carrier.dynamic.as_ref())))
    }
}
