//! `--stats`: a line of JSON every five seconds, on how fast the client runs and how much memory it has.

use std::time::Duration;

use bevy::prelude::*;
use dee_os::thread_time;

use crate::host::Presenter;

const PERIOD: Duration = Duration::from_secs(5);

/// All the client's own work in a frame comes before this.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct End;

#[derive(Resource, Default)]
struct FrameStats {
    since: Duration,
    /// The processor time of all threads by then.
    spent: Duration,
    /// The thread's time when this frame's work began.
    began: Duration,
    /// The time that each frame's work took.
    frames: Vec<Duration>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<FrameStats>().add_systems(First, begin).add_systems(Update, end.in_set(End));
}

/// It takes the whole world so as to be run on the main thread, which does all the client's own work.
fn begin(world: &mut World) {
    world.resource_mut::<FrameStats>().began = thread_time();
}

fn end(mut stats: ResMut<FrameStats>, presenter: Res<Presenter>, time: Res<Time<Real>>) {
    let FrameStats { since, spent, began, frames } = &mut *stats;
    frames.push(thread_time().saturating_sub(*began));
    let period = time.elapsed() - *since;
    if period < PERIOD {
        return;
    }
    frames.sort();
    let pid = std::process::id();
    let total = dee_os::cpu_time(pid).unwrap_or(*spent);
    let millis = |share: f64| frames[((frames.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3;
    let rounded = |number: f64| (number * 100.0).round() / 100.0;
    let line = serde_json::json!({
        "seconds": time.elapsed().as_secs(),
        "quality": presenter.quality(),
        "entities": presenter.frame().bodies.len(),
        "frames_per_second": rounded(frames.len() as f64 / period.as_secs_f64()),
        "own_ms_median": rounded(millis(0.5)),
        "own_ms_p99": rounded(millis(0.99)),
        "all_ms_mean": rounded((total - *spent).as_secs_f64() * 1e3 / frames.len() as f64),
        "memory_mib": dee_os::resident_bytes(pid).unwrap_or_default() >> 20,
    });
    println!("{line}");
    (*since, *spent) = (time.elapsed(), total);
    frames.clear();
}
