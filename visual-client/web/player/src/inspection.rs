//! What `window.dee` tells tests and benchmarks.

use dee_model::space::Vector;
use dee_web_core::Core;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::player::Player;

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Sight {
    /// The avatar's, after every predicted step so far.
    position: Option<[f64; 3]>,
    /// The camera's position.
    eye: [f64; 3],
    /// How many are in view.
    entities: u32,
    quality: &'static str,
    /// The share of the canvas's width and height in pixels that is drawn.
    render_scale: f32,
    /// Whether every model that is needed has arrived.
    is_loaded: bool,
}

#[derive(Serialize, Tsify)]
pub struct SeenEntity {
    id: String,
    r#type: Option<String>,
    label: Option<String>,
    position: [f64; 3],
    /// The height of what is drawn of it, in metres.
    height: Option<f32>,
    /// In CSS pixels, unless it is behind the camera.
    screen: Option<[f32; 2]>,
}

#[wasm_bindgen]
impl Player {
    pub fn sight(&self, core: &Core) -> Result<Ts<Sight>, JsError> {
        let (presentation, replica) = (&self.presentation, core.replica());
        let sight = Sight {
            position: replica.movement().map(|movement| movement.position.into()),
            eye: presentation.picker().eye().into(),
            entities: replica.entities().count() as u32,
            quality: presentation.quality().name(),
            render_scale: presentation.render_scale(),
            is_loaded: presentation.frame().avatar.is_some() && presentation.is_loaded(),
        };
        Ok(Ts::from_rust(&sight)?)
    }

    /// The entities as they were last drawn.
    #[wasm_bindgen(js_name = seenEntities)]
    pub fn seen_entities(&self, core: &Core) -> Result<Vec<Ts<SeenEntity>>, JsError> {
        let frame = self.presentation.frame();
        let seen = frame.bodies.iter().map(|body| SeenEntity {
            id: body.id.to_string(),
            r#type: frame.type_of(body).map(|it| it.name.clone()),
            label: core.replica().label(body.id),
            position: body.pose.position.into(),
            height: frame.extents.get(&body.id).map(|(min, max)| max.y - min.y),
            screen: self.presentation.picker().project(body.pose.position).map(Into::into),
        });
        Ok(seen.map(|entity| Ts::from_rust(&entity)).collect::<Result<_, _>>()?)
    }

    /// Where a point of the world is drawn, in CSS pixels, unless it is behind the camera.
    pub fn project(&self, x: f64, y: f64, z: f64) -> Option<Vec<f32>> {
        Some(self.presentation.picker().project(Vector::new(x, y, z))?.to_array().into())
    }
}
