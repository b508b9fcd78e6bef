//! Chooses the quality preset: the host's, the player's, or one that suits the hardware and its frame rate.

mod governor;

use std::time::Duration;

use self::governor::Governor;
use crate::quality::Quality;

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
    /// Judges by the name that WebGL gives.
    pub fn from_gpu_name(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match () {
            () if has_any(&["swiftshader", "llvmpipe", "softpipe", "software", "basic render"]) => {
                Self::Software
            }
            () if has_any(&["geforce", "quadro", "rtx", "radeon rx", "radeon pro"]) => Self::Discrete,
            () if has_any(&["intel", "radeon", "apple m"]) => Self::Integrated,
            () => Self::Modest,
        }
    }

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
}

pub(crate) struct QualityChoice {
    chosen: Option<Quality>,
    /// What the settings last had.
    setting: Option<Quality>,
    governor: Governor,
}

fn governor(hardware: Hardware) -> Governor {
    // Without a GPU, a better picture would take the processor from everything else.
    Governor::new(hardware.quality(), hardware != Hardware::Software)
}

impl QualityChoice {
    pub(crate) fn new(policy: QualityPolicy, setting: Option<Quality>) -> Self {
        Self { chosen: policy.forced.or(setting), setting, governor: governor(policy.hardware) }
    }

    pub(crate) fn set_hardware(&mut self, hardware: Hardware) {
        self.governor = governor(hardware);
    }

    pub(crate) fn follow_setting(&mut self, setting: Option<Quality>) {
        if std::mem::replace(&mut self.setting, setting) != setting {
            self.chosen = setting;
        }
    }

    /// A frame is not `typical` while there is no world to draw, or models are being loaded.
    pub(crate) fn frame_drawn(&mut self, elapsed: Duration, is_typical: bool) {
        if is_typical && self.chosen.is_none() {
            self.governor.record_frame(elapsed);
        } else {
            self.governor.skip_frame();
        }
    }

    /// The preset, and the share of the viewport's width and height in pixels to draw.
    pub(crate) fn current(&self) -> (Quality, f32) {
        self.chosen.map_or(self.governor.level(), |quality| (quality, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crawl(choice: &mut QualityChoice) -> (Quality, f32) {
        (0..100).for_each(|frame| choice.frame_drawn(Duration::from_millis(200) * frame, true));
        choice.current()
    }

    #[test]
    fn a_chosen_preset_stands_whatever_the_frame_rate() {
        let policy = QualityPolicy { forced: Some(Quality::High), hardware: Hardware::Integrated };
        let mut choice = QualityChoice::new(policy, Some(Quality::Low));
        choice.follow_setting(Some(Quality::Low));
        assert_eq!(crawl(&mut choice), (Quality::High, 1.0));
        choice.follow_setting(None);
        assert_eq!(choice.current(), (Quality::Medium, 1.0));
        assert_eq!(crawl(&mut choice), (Quality::Lowest, 0.5));
    }

    #[test]
    fn a_gpu_is_known_by_its_name() {
        let names = [
            "ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero) (0x0000C0DE)), SwiftShader driver)",
            "Mali-G78",
            "ANGLE (Intel, Mesa Intel(R) UHD Graphics 620 (KBL GT2), OpenGL 4.6)",
            "ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 Direct3D11 vs_5_0 ps_5_0, D3D11)",
        ];
        assert_eq!(names.map(|name| Hardware::from_gpu_name(name).quality()), Quality::ALL);
    }
}
