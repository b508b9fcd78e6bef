//! Hides what could not be made out: whatever is beyond the fog, and scenery that is only a speck.

use bevy::prelude::*;

use super::drawables::Drawables;
use crate::camera::Orbit;
use crate::frame::Frame;
use crate::quality::Quality;

/// Within this distance all scenery is drawn, since small pieces such as floor tiles make up large things.
const ALWAYS_M: f32 = 26.0;

pub(super) fn cull(
    (frame, orbit, quality): (Res<Frame>, Res<Orbit>, Res<Quality>),
    fog: Single<&DistanceFog>,
    mut drawables: ResMut<Drawables>,
    mut visibilities: Query<&mut Visibility>,
) {
    let fog_m = if let FogFalloff::Linear { end, .. } = fog.falloff { end } else { f32::INFINITY };
    let (eye, least_size) = (drawables.eye, quality.budget().least_size);
    for (&id, drawable) in &mut drawables.by_id {
        let reach_m = drawable.mesh_tree.reach_m;
        let too_small_m =
            if drawable.is_scenery { (reach_m / least_size).max(ALWAYS_M) } else { f32::INFINITY };
        let sight_m = (fog_m + reach_m).min(too_small_m);
        let is_far = (drawable.pose.position - eye).norm_squared() > f64::from(sight_m * sight_m);
        let hidden = is_far || (orbit.is_inside_avatar() && frame.is_avatar(id));
        if std::mem::replace(&mut drawable.hidden, hidden) != hidden
            && let Ok(mut visibility) = visibilities.get_mut(drawable.root)
        {
            *visibility = if hidden { Visibility::Hidden } else { Visibility::Inherited };
        }
    }
}
