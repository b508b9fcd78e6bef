//! The calls that the page's renderer and its sound make, once each after every frame.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::audio::Mix;
use crate::graphics::{Picture, Target};
use crate::player::Player;

#[wasm_bindgen]
impl Player {
    /// What to draw on a canvas whose width is `aspect` times its height.
    pub fn picture(&mut self, aspect: f32) -> Result<Ts<Picture>, JsError> {
        let presentation = &mut self.presentation;
        let mut assets = presentation.assets_mut().take_changes();
        self.audio.claim(&mut assets);
        let target =
            Target { quality: presentation.quality(), render_scale: presentation.render_scale(), aspect };
        Ok(self.graphics.pack(presentation.draw_list(), assets, &target).into_ts()?)
    }

    /// What to play. It follows `picture`, which finds the sounds among the assets that have changed.
    pub fn mix(&mut self) -> Result<Ts<Mix>, JsError> {
        Ok(self.audio.pack(self.presentation.audio().voices()).into_ts()?)
    }

    /// What spans point into.
    #[wasm_bindgen(unchecked_return_type = "WebAssembly.Memory")]
    pub fn memory(&self) -> JsValue {
        wasm_bindgen::memory()
    }
}
