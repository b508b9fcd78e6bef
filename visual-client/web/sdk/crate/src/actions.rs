//! What a player does. A function that returns a number has used a verb, and its reply will have that number.

use dee_model::body::Modes;
use dee_model::input::{Controls, Input};
use dee_model::space::Vector;
use dee_replica::Personal;
use dee_web_core::Core;
use wasm_bindgen::prelude::*;

use crate::screens;
use crate::situation::moved;
use crate::value::{entity_id, read_arguments};

/// `axes` are the x and z to walk along, at as much of full speed as that is long; the throttle, the turn and the lift;
/// and the direction of the aim, if there is one. A mode that the body does not have is left out.
#[wasm_bindgen(js_name = setInput)]
pub fn set_input(core: &mut Core, now_ms: f64, axes: &[f64], jump: bool, modes: Vec<String>) {
    let &[x, z, throttle, turn, lift, ref aim @ ..] = axes else { return };
    let replica = core.replica_at(now_ms).0;
    let moved = if modes.is_empty() { None } else { moved(replica) };
    let bits = modes.iter().filter_map(|name| moved.as_ref()?.1.mode_index(name));
    let input = Input {
        jump,
        modes: bits.fold(Modes::default(), |modes, bit| modes.with(bit, true)),
        controls: Controls::new(throttle, turn, lift),
        ..Input::toward(Vector::new(x, 0.0, z), x.hypot(z).min(1.0))
    };
    replica.set_input(if let &[x, y, z] = aim { input.aiming(Vector::new(x, y, z)) } else { input });
}

/// Has the gateway start timing a held verb.
#[wasm_bindgen]
pub fn press(core: &mut Core, now_ms: f64, target: f64, verb: &str) {
    core.replica_at(now_ms).0.press(entity_id(target), verb);
}

#[wasm_bindgen]
pub fn call(core: &mut Core, now_ms: f64, target: f64, verb: &str, args_json: &str) -> Result<f64, JsError> {
    let (replica, target) = (core.replica_at(now_ms).0, entity_id(target));
    // A panel may offer a verb of an entity that is not in view.
    let buttons = replica.personal().panel.iter().flat_map(|panel| &panel.rows).flat_map(|row| &row.buttons);
    let offered = buttons.filter(|it| it.target == target).map(|it| &it.verb).find(|it| it.name == verb);
    let declared = replica.type_of(target).and_then(|it| it.verb(verb)).or(offered);
    let mut args = read_arguments(args_json, declared)?;
    if declared.is_none() {
        screens::restore_arguments(replica, target, verb, &mut args);
    }
    Ok(replica.act(target, verb, args) as f64)
}

#[wasm_bindgen]
pub fn choose(core: &mut Core, now_ms: f64, choice: Option<String>) -> f64 {
    let replica = core.replica_at(now_ms).0;
    let Personal { dialog, language, .. } = replica.personal();
    // The rules know a choice as they wrote it.
    let mut written = dialog.iter().flat_map(|dialog| &dialog.choices);
    let choice =
        choice.map(|read| written.find(|it| language.translate(it) == read).cloned().unwrap_or(read));
    replica.choose(choice.as_deref()) as f64
}

#[wasm_bindgen(js_name = closeScreen)]
pub fn close_screen(core: &mut Core, now_ms: f64, name: &str) -> f64 {
    core.replica_at(now_ms).0.close_screen(name) as f64
}

#[wasm_bindgen]
pub fn cancel(core: &mut Core, now_ms: f64) -> f64 {
    core.replica_at(now_ms).0.cancel() as f64
}

#[wasm_bindgen(js_name = askMenu)]
pub fn ask_menu(core: &mut Core, now_ms: f64, target: f64) {
    core.replica_at(now_ms).0.ask_menu(entity_id(target));
}

#[wasm_bindgen(js_name = closePanel)]
pub fn close_panel(core: &mut Core, now_ms: f64) {
    core.replica_at(now_ms).0.close_panel();
}

#[wasm_bindgen]
pub fn emote(core: &mut Core, now_ms: f64, name: &str) -> bool {
    let (replica, now) = core.replica_at(now_ms);
    replica.emote(now, name)
}

#[wasm_bindgen]
pub fn fire(core: &mut Core, now_ms: f64, x: f64, y: f64, z: f64) -> bool {
    let (replica, now) = core.replica_at(now_ms);
    replica.fire(now, Vector::new(x, y, z))
}
