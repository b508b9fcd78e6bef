//! The presentation, as the page drives it.

use std::sync::Arc;
use std::time::Duration;

use dee_model::locale::Language;
use dee_presentation::input::{Device, InputEvent};
use dee_presentation::quality_choice::{Hardware, QualityPolicy};
use dee_presentation::settings::Settings;
use dee_presentation::ui::{Layout, Rect, Traffic, ViewId};
use dee_presentation::{Config, Presentation, Session};
use dee_web_core::Core;
use tsify::Ts;
use wasm_bindgen::prelude::*;

use crate::account::Account;
use crate::audio::Audio;
use crate::downloads;
use crate::graphics::Graphics;
use crate::output::{Outbox, Output};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ rectOf(id: number): Float32Array | undefined }")]
    pub type Painter;

    /// The left, top, right and bottom of a painted view.
    #[wasm_bindgen(method, js_name = rectOf)]
    fn rect_of(this: &Painter, id: u32) -> Option<Vec<f32>>;

    #[wasm_bindgen(js_namespace = console)]
    fn error(text: &str);
}

impl Layout for Painter {
    fn rect(&self, id: ViewId) -> Option<Rect> {
        let [left, top, right, bottom] = self.rect_of(id.0)?.try_into().ok()?;
        Some(Rect { min: [left, top].into(), max: [right, bottom].into() })
    }
}

/// One lasts as long as the page. Every `now_ms` is a reading of `performance.now()`.
#[wasm_bindgen]
pub struct Player {
    pub(crate) presentation: Presentation,
    pub(crate) account: Account,
    pub(crate) graphics: Graphics,
    pub(crate) audio: Audio,
    /// That of the world or the title screen, whichever came last.
    pub(crate) language: Arc<Language>,
    outbox: Outbox,
}

#[wasm_bindgen]
impl Player {
    /// `settings` are what the page was last asked to keep. If they cannot be read, the defaults are used.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "unknown")] settings: JsValue,
        gpu_name: &str,
        system_locale: &str,
        is_touch_screen: bool,
        seed: u32,
    ) -> Self {
        // Without this a panic is only an "unreachable" trap.
        std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
        let settings = serde_wasm_bindgen::from_value(settings).map(Settings::sanitized).unwrap_or_default();
        let quality = QualityPolicy { forced: None, hardware: Hardware::from_gpu_name(gpu_name) };
        let outbox = Outbox::new(&settings);
        let mut presentation = Presentation::new(Config { settings, quality, ..Config::default() });
        presentation.set_system_locale(system_locale);
        if is_touch_screen {
            presentation.handle(InputEvent::DeviceUsed(Device::Touch));
        }
        Self {
            presentation,
            account: Account::new(seed),
            graphics: Graphics::default(),
            audio: Audio::default(),
            language: Arc::default(),
            outbox,
        }
    }

    /// The language that the player has chosen, or else the system's.
    pub fn locale(&self) -> Option<String> {
        self.presentation.locale().map(str::to_owned)
    }

    pub fn translate(&self, text: &str) -> String {
        self.language.translate(text).into()
    }

    /// Comes before the first update with a new core.
    #[wasm_bindgen(js_name = enterWorld)]
    pub fn enter_world(&mut self, is_new_account: bool) {
        self.account.admitted();
        self.presentation.enter_world(is_new_account);
    }

    #[wasm_bindgen(js_name = updateInLobby)]
    pub fn update_in_lobby(&mut self, now_ms: f64, painter: &Painter) {
        self.presentation.update_lobby(elapsed(now_ms), self.account.lobby(), painter);
        downloads::decode(self.presentation.assets_mut(), 0.0);
        self.presentation.compose();
        self.account.request_wanted(self.presentation.assets_mut());
    }

    #[wasm_bindgen(js_name = updateInWorld)]
    pub fn update_in_world(&mut self, core: &mut Core, now_ms: f64, painter: &Painter) {
        let state = core.connection_state();
        let dee_web_core::Traffic { round_trip, sent_bytes, received_bytes } = core.traffic();
        let traffic = Traffic { round_trip, sent_bytes, received_bytes };
        let (replica, now) = core.replica_at(now_ms);
        self.language = replica.personal().language.clone();
        self.presentation.update(elapsed(now_ms), Session { replica, now, state, traffic }, painter);
        let frame_s = self.presentation.frame().delta_s;
        downloads::decode_arrived(core, self.presentation.assets_mut(), frame_s);
        self.presentation.compose();
        downloads::request_wanted(core, self.presentation.assets_mut());
    }

    /// Call it once for each picture, since the quality follows their rate.
    #[wasm_bindgen(js_name = frameDrawn)]
    pub fn frame_drawn(&mut self, now_ms: f64) {
        self.presentation.frame_drawn(elapsed(now_ms));
    }

    /// Call it after every update.
    #[wasm_bindgen(js_name = takeOutput)]
    pub fn take_output(&mut self) -> Result<Ts<Output<'static>>, JsError> {
        let output = self.outbox.take(&mut self.presentation, self.account.take_requests());
        let serializer = serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true);
        Ok(Ts::new_unchecked(serde::Serialize::serialize(&output, &serializer)?))
    }
}

fn elapsed(now_ms: f64) -> Duration {
    Duration::from_micros((now_ms * 1e3) as u64)
}
