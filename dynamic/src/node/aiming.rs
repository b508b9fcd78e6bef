//! Chooses a walker's published vertical speed so that it stays right for as long as it can.
//!
//! The slope under its feet is a tangent, which soon leaves a curved hill. A line that is aimed at the land ahead is a
//! chord, which follows the hill at least twice as far. So fewer motions are sent, and none is further out.

use dee_geometry::terrain::Land;
use dee_model::space::Vector;

/// How far from the land the line may be. It is under what makes a new motion due.
const SLACK_M: f64 = 0.02;
const SAMPLE_INTERVAL_S: f64 = 0.1;
const MAX_SAMPLES: u32 = 15;
/// A speed that differs by more than this from the real one would look like a change of course.
const MAX_CHANGE_M_S: f64 = 0.25;

/// The vertical speed to publish for a character that stands on the land.
pub(super) fn vertical_speed(land: &Land, position: Vector, velocity: Vector) -> f64 {
    let here = land.height(position.x, position.z);
    let (mut least, mut most) = (velocity.y - MAX_CHANGE_M_S, velocity.y + MAX_CHANGE_M_S);
    for seconds in (1..=MAX_SAMPLES).map(|sample| f64::from(sample) * SAMPLE_INTERVAL_S) {
        let ahead = position + velocity * seconds;
        let rise = land.height(ahead.x, ahead.z) - here;
        let narrowed = (least.max((rise - SLACK_M) / seconds), most.min((rise + SLACK_M) / seconds));
        if narrowed.0 > narrowed.1 {
            break;
        }
        (least, most) = narrowed;
    }
    least.midpoint(most)
}
