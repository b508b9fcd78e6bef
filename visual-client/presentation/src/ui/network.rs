//! The panel of network statistics.

use std::time::Duration;

use dee_model::time::Time;
use dee_model::tr;
use dee_replica::Replica;

use super::theme::INK;
use super::view::{View, column};
use super::widgets::{glass, labelled_value};

const PERIOD: Duration = Duration::from_secs(1);

/// What the host has measured of its connection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub round_trip: Duration,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

#[derive(Default)]
pub(super) struct NetworkPanel {
    shown: bool,
    /// The last sample, and when it was taken.
    last: (Traffic, Duration),
    /// Kilobytes a second, in and out.
    rates: (f64, f64),
}

impl NetworkPanel {
    pub(super) fn toggle(&mut self) {
        self.shown ^= true;
    }

    pub(super) fn measure(&mut self, traffic: Traffic, clock: Duration) {
        let (before, period) = (self.last.0, clock.saturating_sub(self.last.1));
        if period >= PERIOD {
            // The counts start again with each connection.
            let rate = |now: u64, before| now.saturating_sub(before) as f64 / 1e3 / period.as_secs_f64();
            self.rates = (
                rate(traffic.received_bytes, before.received_bytes),
                rate(traffic.sent_bytes, before.sent_bytes),
            );
            self.last = (traffic, clock);
        }
    }

    pub(super) fn view(&self, replica: &Replica, now: Time) -> Option<View> {
        self.shown.then(|| {
            let corrections = replica.corrections();
            let facts = [
                (tr!("Round trip"), format!("{} ms", self.last.0.round_trip.as_millis())),
                (tr!("Loss"), format!("{:.1} %", replica.loss() * 100.0)),
                (tr!("Received"), format!("{:.1} kB/s", self.rates.0)),
                (tr!("Sent"), format!("{:.1} kB/s", self.rates.1)),
                (tr!("Interpolation delay"), format!("{} ms", replica.interpolation_delay(now).as_millis())),
                (tr!("Corrections"), corrections.count.to_string()),
                (tr!("Largest"), format!("{:.1} cm", corrections.largest_m * 100.0)),
            ];
            glass(column(1.0))
                .wide(230.0)
                .children(facts.map(|(name, value)| labelled_value(name, &value, INK)))
        })
    }
}
