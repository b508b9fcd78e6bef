//! How busy the gateway is, and what follows from that: how fast it admits, and how much detail it sheds.

use std::time::Duration;

use dee_model::time::Time;

/// The time over which measurements are averaged.
const SMOOTHING_S: f32 = 0.6;
/// Newcomers are admitted up to this load, and sessions that resume up to the second.
pub(super) const ADMISSION_CEILINGS: [f32; 2] = [0.8, 0.9];
/// Admissions a second at no load. The rate falls with the square of the room that is left, so that the load has
/// shown what a newcomer costs before many more are in.
const IDLE_ADMISSION_RATE: f32 = 2000.0;
const MIN_ADMISSION_RATE: f32 = 20.0;
/// How much unused allowance is kept.
const BURST_S: f32 = 0.2;
/// How long a level of shedding lasts at least, which lets the load show its effect.
const MIN_SHEDDING_TIME: Duration = Duration::from_secs(2);

/// How much detail every client goes without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shedding {
    #[default]
    None,
    /// Far bodies are followed loosely and in every second round, and views are searched half as often.
    Far,
    /// The same for near bodies, and far ones are followed more loosely still.
    All,
}

impl Shedding {
    /// Each level begins well above the load at which it ends, since it lowers the load.
    fn after(self, load: f32) -> Self {
        match self {
            Self::None if load > 0.65 => Self::Far,
            Self::Far if load < 0.35 => Self::None,
            Self::Far if load > 0.88 => Self::All,
            Self::All if load < 0.65 => Self::Far,
            same => same,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct LoadGauge {
    /// The smoothed load, and when it was measured. A gateway in a simulation has none.
    measured: Option<(f32, Time)>,
    /// The clients that may be admitted before the next measurement.
    allowance: f32,
    shedding: Shedding,
    shedding_since: Time,
}

impl LoadGauge {
    pub(super) fn load(&self) -> f32 {
        self.measured.map_or(0.0, |(load, _)| load)
    }

    pub(super) fn shedding(&self) -> Shedding {
        self.shedding
    }

    /// Takes the share of the time since the last call that the gateway was busy.
    pub(super) fn record(&mut self, now: Time, busy_share: f32, ceiling: f32) {
        let seconds = self.measured.map_or(BURST_S, |(_, then)| now.since(then).as_secs_f32());
        let load = self.load() + (busy_share - self.load()) * (seconds / SMOOTHING_S).min(1.0);
        self.measured = Some((load, now));
        let room = 1.0 - load / ceiling;
        let rate = if room > 0.0 { (IDLE_ADMISSION_RATE * room * room).max(MIN_ADMISSION_RATE) } else { 0.0 };
        self.allowance = (self.allowance + rate * seconds).min(rate * BURST_S);
        if now.since(self.shedding_since) >= MIN_SHEDDING_TIME && self.shedding.after(load) != self.shedding {
            (self.shedding, self.shedding_since) = (self.shedding.after(load), now);
        }
    }

    pub(super) fn try_admit(&mut self, ceiling: f32) -> bool {
        let has_room = self.measured.is_none() || self.allowance >= 1.0 && self.load() < ceiling;
        self.allowance -= f32::from(has_room && self.measured.is_some());
        has_room
    }
}
