//! What each scene must achieve.

use std::collections::BTreeMap;

use dee_admin_protocol::entities::BodyView;

use super::recording::{Recording, furthest_m};
use super::scene::Scene;

/// Two paths must have been seen at this many of the same ticks for their likeness to mean anything.
const MIN_COMMON_TICKS: usize = 60;

/// One figure from a scene, and the most that it may be.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// It ends with the unit.
    pub name: String,
    /// Infinite if what it measures never happened.
    pub value: f64,
    pub limit: f64,
}

impl Measurement {
    fn new(name: &str, value: f64, limit: f64) -> Self {
        Self { name: name.to_owned(), value, limit }
    }

    pub fn holds(&self) -> bool {
        self.value <= self.limit
    }
}

/// Measures a run on several nodes. `reference` is the run on one, for the scenes that need it.
pub fn evaluate(scene: Scene, run: &Recording, reference: &Recording) -> Vec<Measurement> {
    let asleep = |limit_s| Measurement::new("asleep_s", run.asleep_s.unwrap_or(f64::INFINITY), limit_s);
    // A scene that never left one node would agree with the reference and show nothing.
    let crossed = |value: f64| if run.owners.len() > 1 { value } else { f64::INFINITY };
    match scene {
        Scene::Balls => {
            vec![Measurement::new("velocity_percent", crossed(velocity_error(run, reference)) * 100.0, 1.0)]
        }
        Scene::Stack | Scene::Pyramid => {
            vec![
                Measurement::new("drift_mm", crossed(furthest_m(&run.last, &reference.last)) * 1e3, 15.0),
                asleep(2.0),
            ]
        }
        Scene::Pour | Scene::WidePour => vec![
            Measurement::new("lost", (run.made - run.last.len()) as f64, 0.0),
            Measurement::new(
                "tunnelled",
                tunnelled(&run.last, if scene == Scene::Pour { 0.5 } else { 1.0 }) as f64,
                0.0,
            ),
            asleep(22.0),
            Measurement::new("busiest_percent", busiest_share(&run.last) * 100.0, 60.0),
        ],
        Scene::RollingBall => {
            vec![Measurement::new("error_mm", crossed(path_error_m(run, reference)) * 1e3, 5.0)]
        }
        Scene::Chain => vec![Measurement::new("error_mm", path_error_m(run, reference) * 1e3, 50.0)],
        Scene::Sleeper => {
            let measure =
                |&(name, shift_m): &(&str, f64)| Measurement::new(&format!("{name}_mm"), shift_m * 1e3, 5.0);
            run.shifts_m.iter().map(measure).collect()
        }
    }
}

fn velocity_error(run: &Recording, reference: &Recording) -> f64 {
    let error = |(ours, theirs): (&BodyView, &BodyView)| {
        (ours.velocity - theirs.velocity).norm() / theirs.velocity.norm()
    };
    let errors = run.last.iter().zip(&reference.last).map(error);
    errors.reduce(f64::max).filter(|_| run.last.len() == run.made).unwrap_or(f64::INFINITY)
}

fn path_error_m(run: &Recording, reference: &Recording) -> f64 {
    let errors =
        run.path.iter().filter_map(|(when, position)| Some((reference.path.get(when)? - position).norm()));
    let errors: Vec<f64> = errors.collect();
    if errors.len() < MIN_COMMON_TICKS * run.made {
        f64::INFINITY
    } else {
        errors.into_iter().fold(0.0, f64::max)
    }
}

/// Boxes that have sunk a fifth of their size into the ground or into another.
fn tunnelled(boxes: &[BodyView], side_m: f64) -> usize {
    let is_inside = |this: &BodyView, that: &BodyView| {
        this.entity != that.entity && (this.position - that.position).norm() < side_m * 0.8
    };
    let has_sunk =
        |this: &&BodyView| this.position.y < side_m * 0.3 || boxes.iter().any(|that| is_inside(this, that));
    boxes.iter().filter(has_sunk).count()
}

fn busiest_share(bodies: &[BodyView]) -> f64 {
    let mut counts = BTreeMap::new();
    for body in bodies {
        *counts.entry(&body.node).or_insert(0.0) += 1.0;
    }
    counts.into_values().fold(0.0, f64::max) / bodies.len() as f64
}
