//! Carries files from the core's cache and downloads to the presentation's assets.

use dee_model::asset::Asset;
use dee_presentation::assets::{AssetLibrary, WantedFile};
use dee_web_core::Core;
use wasm_bindgen::prelude::*;

/// Models are decoded on the page's only thread, for this share of the last frame's time and within these bounds.
const DECODING_SHARE: f64 = 0.25;
const MIN_DECODING_MS: f64 = 3.0;
const MAX_DECODING_MS: f64 = 40.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn now_ms() -> f64;
}

pub(crate) fn decode_arrived(core: &mut Core, assets: &mut AssetLibrary, frame_s: f32) {
    while let Some((hash, outcome)) = core.poll_asset() {
        assets.file_arrived(hash, outcome.map_err(|error| error.to_string()));
    }
    decode(assets, frame_s);
}

pub(crate) fn decode(assets: &mut AssetLibrary, frame_s: f32) {
    let budget_ms = (f64::from(frame_s) * 1e3 * DECODING_SHARE).clamp(MIN_DECODING_MS, MAX_DECODING_MS);
    let deadline_ms = now_ms() + budget_ms;
    while let Some(job) = assets.poll_job() {
        assets.job_finished(job.run());
        if now_ms() >= deadline_ms {
            break;
        }
    }
}

pub(crate) fn request_wanted(core: &mut Core, assets: &mut AssetLibrary) {
    for WantedFile { hash, bytes, distance_m } in assets.take_wanted() {
        core.request_asset(&Asset { hash, bytes, needs: Vec::new() }, distance_m);
    }
}
