//! Finds the best picture that keeps the frame rate up.

use std::time::Duration;

use crate::quality::Quality;

/// Each is cheaper than the next. The number is the share of the viewport's width and height in pixels to draw.
const LEVELS: [(Quality, f32); 8] = [
    (Quality::Lowest, 0.5),
    (Quality::Lowest, 0.7),
    (Quality::Lowest, 1.0),
    (Quality::Low, 0.8),
    (Quality::Low, 1.0),
    (Quality::Medium, 0.8),
    (Quality::Medium, 1.0),
    (Quality::High, 1.0),
];
/// Frames are judged by the median of a window that is at least this long, so that one hitch counts for nothing.
const WINDOW_S: f32 = 1.5;
const MIN_WINDOW_FRAMES: usize = 5;
const MAX_WINDOW_FRAMES: usize = 512;
/// A longer gap is a hidden tab, and not a frame.
const MAX_FRAME_S: f32 = 5.0;
/// Between these two nothing changes.
const SLOW_FRAME_S: f32 = 1.0 / 40.0;
const FAST_FRAME_S: f32 = 1.0 / 55.0;
/// A battery saver holds a display to 30 frames a second, however little is drawn.
const CAPPED_FRAME_S: f32 = 1.0 / 30.0;
const CAP_TOLERANCE: f32 = 0.05;
/// How many levels are given up in vain before frames of that length are put down to such a cap.
const CAP_PROBE_LEVELS: usize = 3;
/// How many fast windows in a row lead to trying the next level. It is multiplied each time that level fails.
const FAST_WINDOWS: u32 = 4;
const RETRY_FACTOR: u32 = 8;

/// Steps down the levels while frames are slow, and ever more cautiously up again.
pub(super) struct Governor {
    /// An index into `LEVELS`.
    level: usize,
    highest: usize,
    last_frame: Option<Duration>,
    frames_s: Vec<f32>,
    fast_windows: u32,
    /// For each level, the fast windows that it takes to try it.
    needed_windows: [u32; LEVELS.len()],
    /// The level at which frames began to take just as long as a capped display's, while they still do.
    capped_from: Option<usize>,
    is_capped: bool,
}

impl Governor {
    pub(super) fn new(start: Quality, can_rise: bool) -> Self {
        let level = LEVELS.iter().rposition(|&(quality, _)| quality == start).unwrap_or_default();
        Self {
            level,
            highest: if can_rise { LEVELS.len() - 1 } else { level },
            last_frame: None,
            frames_s: Vec::new(),
            fast_windows: 0,
            needed_windows: [FAST_WINDOWS; LEVELS.len()],
            capped_from: None,
            is_capped: false,
        }
    }

    pub(super) fn level(&self) -> (Quality, f32) {
        LEVELS[self.level]
    }

    /// Leaves out a frame that is no guide to those that will follow.
    pub(super) fn skip_frame(&mut self) {
        self.last_frame = None;
    }

    pub(super) fn record_frame(&mut self, elapsed: Duration) {
        let seconds = self.last_frame.replace(elapsed).map(|last| elapsed.saturating_sub(last).as_secs_f32());
        self.frames_s.extend(seconds.filter(|&seconds| seconds < MAX_FRAME_S));
        let count = self.frames_s.len();
        let is_long = count >= MIN_WINDOW_FRAMES && self.frames_s.iter().sum::<f32>() >= WINDOW_S;
        if is_long || count == MAX_WINDOW_FRAMES {
            let median_s = *self.frames_s.select_nth_unstable_by(count / 2, f32::total_cmp).1;
            self.frames_s.clear();
            self.judge(median_s);
        }
    }

    fn judge(&mut self, median_s: f32) {
        self.fast_windows = if median_s <= FAST_FRAME_S { self.fast_windows.saturating_add(1) } else { 0 };
        if (median_s / CAPPED_FRAME_S - 1.0).abs() < CAP_TOLERANCE {
            return self.probe_cap();
        }
        (self.capped_from, self.is_capped) = (None, false);
        if median_s > SLOW_FRAME_S {
            self.step_down();
        } else if self.level < self.highest && self.fast_windows >= self.needed_windows[self.level + 1] {
            (self.level, self.fast_windows) = (self.level + 1, 0);
        }
    }

    /// Steps down, but goes back if that makes no difference.
    fn probe_cap(&mut self) {
        let from = *self.capped_from.get_or_insert(self.level);
        if self.level == from.saturating_sub(CAP_PROBE_LEVELS) {
            (self.level, self.is_capped) = (from, true);
        } else if !self.is_capped {
            self.step_down();
        }
    }

    fn step_down(&mut self) {
        if self.level > 0 {
            self.needed_windows[self.level] = self.needed_windows[self.level].saturating_mul(RETRY_FACTOR);
            self.level -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs for so many seconds, with frames that take as long as `frame_ms` says of each level. Returns the level
    /// after each change.
    fn run(governor: &mut Governor, seconds: u64, mut frame_ms: impl FnMut(usize) -> u64) -> Vec<usize> {
        let (mut elapsed, mut levels) = (Duration::ZERO, vec![governor.level]);
        while elapsed.as_secs() < seconds {
            elapsed += Duration::from_millis(frame_ms(governor.level));
            governor.record_frame(elapsed);
            levels.push(governor.level);
        }
        levels.dedup();
        levels.split_off(1)
    }

    #[test]
    fn a_slow_device_ends_on_the_plainest_picture_with_fewer_pixels() {
        let mut governor = Governor::new(Quality::Medium, true);
        run(&mut governor, 20, |_| 100);
        assert_eq!(governor.level(), (Quality::Lowest, 0.5));
    }

    #[test]
    fn a_fast_device_rises_to_the_best_picture_unless_it_may_not() {
        for (can_rise, best) in [(true, Quality::High), (false, Quality::Lowest)] {
            let mut governor = Governor::new(Quality::Lowest, can_rise);
            run(&mut governor, 60, |_| 16);
            assert_eq!(governor.level(), (best, 1.0));
        }
    }

    #[test]
    fn a_level_that_is_too_slow_is_tried_ever_more_seldom() {
        let mut governor = Governor::new(Quality::Low, true);
        assert_eq!(run(&mut governor, 3000, |level| if level > 4 { 45 } else { 16 }), [5, 4, 5, 4, 5, 4]);
    }

    #[test]
    fn hitches_and_a_hidden_tab_change_nothing() {
        let mut frames = [20, 20, 20, 20, 20, 400, 20, 20, 20, 20, 20, 9000].into_iter().cycle();
        assert!(run(&mut Governor::new(Quality::Low, true), 600, |_| frames.next().unwrap()).is_empty());
    }

    #[test]
    fn a_display_capped_at_30_frames_a_second_gets_its_picture_back() {
        assert_eq!(run(&mut Governor::new(Quality::Low, true), 600, |_| 33), [3, 2, 1, 4]);
    }
}
