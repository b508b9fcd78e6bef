//! Hands the page the interface's pictures and fonts.

use dee_presentation::assets::{Pixels, Texture};
use dee_presentation::ui::{PictureChange, PictureId};
use wasm_bindgen::prelude::*;

use crate::player::Player;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "import(\"../interface/pictures.js\").Pictures")]
    pub type Pictures;

    #[wasm_bindgen(method)]
    fn add(this: &Pictures, id: u32, width: u32, height: u32, bytes: &[u8], is_encoded: bool);

    #[wasm_bindgen(method)]
    fn remove(this: &Pictures, id: u32);

    #[wasm_bindgen(method)]
    fn decode(this: &Pictures, id: u32, file: &[u8]);

    #[wasm_bindgen(method, js_name = clearFonts)]
    fn clear_fonts(this: &Pictures);

    #[wasm_bindgen(method, js_name = addFont)]
    fn add_font(this: &Pictures, file: &[u8], is_for_headings: bool);
}

#[wasm_bindgen]
impl Player {
    /// Call it after every update, before painting.
    #[wasm_bindgen(js_name = updatePictures)]
    pub fn update_pictures(&mut self, pictures: &Pictures) {
        for change in self.presentation.ui_mut().take_picture_changes() {
            match change {
                PictureChange::Add(id, Texture { width, height, pixels, .. }) => match pixels {
                    Pixels::Encoded(file) => pictures.add(id.0, width, height, &file, true),
                    Pixels::Rgba(pixels) => pictures.add(id.0, width, height, &pixels, false),
                },
                PictureChange::Remove(id) => pictures.remove(id.0),
                PictureChange::Decode(id, Texture { pixels: Pixels::Encoded(file), .. }) => {
                    pictures.decode(id.0, &file)
                }
                PictureChange::Decode(..) => {}
                PictureChange::Fonts { text, heading } => {
                    pictures.clear_fonts();
                    text.iter().for_each(|file| pictures.add_font(file, false));
                    heading.iter().for_each(|file| pictures.add_font(file, true));
                }
            }
        }
    }

    /// Takes a square of pixels.
    #[wasm_bindgen(js_name = pictureDecoded)]
    pub fn picture_decoded(&mut self, id: u32, side: u32, rgba: Vec<u8>) {
        self.presentation.ui_mut().picture_decoded(PictureId(id), side, side, rgba);
    }
}
