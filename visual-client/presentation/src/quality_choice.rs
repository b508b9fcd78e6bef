//! Chooses the quality preset: the host's, the player's, or one that suits the hardware and its frame rate.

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

/// What draws the frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hardware {
    Software,
    /// A virtual GPU, a phone's, or one that is not known.
    #[default]
    Modest,
    Integrated,
    Discrete,
}

impl Hardware {
    fn quality(self) -> Quality {
        match self {
            Self::Software => Quality::Lowest,
            Self::Modest => Quality::Low,
            Self::Integrated => Quality::Medium,
            Self::Discrete => Quality::High,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QualityPolicy {
    /// Overrides the settings, until the player changes those.
    pub forced: Option<Quality>,
    pub hardware: Hardware,
    /// Whether the preset and the render scale follow the frame rate while no preset has been chosen.
    pub follows_frame_rate: bool,
}

pub struct QualityChoice {
    chosen: Option<Quality>,
    /// What the settings had at the last frame.
    setting: Option<Quality>,
    follows_frame_rate: bool,
    governor: Governor,
}

impl QualityChoice {
    pub fn new(policy: QualityPolicy, setting: Option<Quality>) -> Self {
        Self {
            chosen: policy.forced.or(setting),
            setting,
            follows_frame_rate: policy.follows_frame_rate,
            governor: Governor::new(policy.hardware),
        }
    }

    pub fn set_hardware(&mut self, hardware: Hardware) {
        self.governor = Governor::new(hardware);
    }

    /// `frame_s` is how long the last frame took, unless it is no guide, as while there is no world to draw.
    pub fn update(&mut self, setting: Option<Quality>, frame_s: Option<f32>) {
        if std::mem::replace(&mut self.setting, setting) != setting {
            self.chosen = setting;
        }
        match frame_s.filter(|_| self.follows_frame_rate && self.chosen.is_none()) {
            Some(seconds) if seconds > 0.0 && seconds < MAX_FRAME_S => self.governor.record(seconds),
            _ => self.governor.frames_s.clear(),
        }
    }

    pub fn quality(&self) -> Quality {
        self.chosen.unwrap_or(LEVELS[self.governor.level].0)
    }

    /// The share of the viewport's width and height in pixels to draw.
    pub fn render_scale(&self) -> f32 {
        if self.chosen.is_some() { 1.0 } else { LEVELS[self.governor.level].1 }
    }
}

/// Steps down the levels while frames are slow, and ever more cautiously up again.
struct Governor {
    /// An index into `LEVELS`.
    level: usize,
    highest: usize,
    frames_s: Vec<f32>,
    fast_windows: u32,
    /// For each level, the fast windows that it takes to try it.
    needed_windows: [u32; LEVELS.len()],
    /// The level at which frames began to take just as long as a capped display's, while they still do.
    capped_from: Option<usize>,
    is_capped: bool,
}

impl Governor {
    fn new(hardware: Hardware) -> Self {
        let level = LEVELS.iter().rposition(|&(quality, _)| quality == hardware.quality()).unwrap_or_default();
        Self {
            level,
            // Without a GPU, any more would take the processor from everything else.
            highest: if hardware == Hardware::Software { level } else { LEVELS.len() - 1 },
            frames_s: Vec::new(),
            fast_windows: 0,
            needed_windows: [FAST_WINDOWS; LEVELS.len()],
            capped_from: None,
            is_capped: false,
        }
    }

    fn record(&mut self, seconds: f32) {
        self.frames_s.push(seconds);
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
