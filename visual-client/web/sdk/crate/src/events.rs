//! What has happened since the SDK last asked: the replica's events, and the changes to its view.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_client_protocol::message::HeldEntity;
use dee_model::camera::CameraSettings;
use dee_model::ids::{EntityId, WorldId};
use dee_model::interface::{Dialog, Panel};
use dee_model::locale::Language;
use dee_model::weapon::SignalKind;
use dee_model::widget::Screen;
use dee_replica::{Event, Replica};
use dee_web_core::Core;
use serde::{Serialize, Serializer};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::interface::MenuEntry;

/// A line that someone in view has said aloud, or that has come on a channel.
#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct Chat {
    /// The channel, if it was not said aloud.
    channel: Option<String>,
    from: Option<String>,
    text: String,
}

/// An emote, a noise or a shot in view. It is never stored, and may be lost.
#[derive(Serialize, Tsify)]
pub struct Signal {
    #[tsify(type = r#""emote" | "noise" | "shot""#)]
    kind: &'static str,
    /// The emote's name, the noise's tag or the projectile's type.
    name: String,
    /// The entity that it comes from.
    source: u64,
    #[tsify(type = "Vector")]
    position: [f64; 3],
}

#[derive(Serialize, Tsify)]
#[serde(tag = "type", rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub enum Update {
    Reply {
        number: u64,
        refusal: Option<String>,
    },
    Menu {
        target: u64,
        entries: Vec<MenuEntry>,
    },
    Notice {
        text: String,
    },
    Chat {
        chat: Chat,
    },
    Signal {
        signal: Signal,
    },
    Token {
        token: String,
        expires: f64,
    },
    Enter {
        id: u64,
    },
    Change {
        id: u64,
    },
    Leave {
        id: u64,
    },
    World,
    Held,
    Dialog,
    Panel,
    Screens,
    Camera,
    Locale,
    Asset {
        hash: String,
        #[serde(serialize_with = "as_bytes")]
        #[tsify(type = "Uint8Array")]
        bytes: Vec<u8>,
    },
    AssetFailure {
        hash: String,
        reason: String,
    },
}

fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// Remembers what the SDK has been told, so that it is told only what has changed.
#[wasm_bindgen]
#[derive(Default)]
pub struct Observer {
    world: Option<WorldId>,
    revisions: BTreeMap<EntityId, u64>,
    personal_revision: u64,
    held: BTreeMap<EntityId, HeldEntity>,
    dialog: Option<Dialog>,
    panel: Option<Panel>,
    screens: BTreeMap<String, Screen>,
    camera: CameraSettings,
    language: Arc<Language>,
}

#[wasm_bindgen]
impl Observer {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Changes to the view come first, so that a verb's effects are known by the time of its reply.
    pub fn poll(&mut self, core: &mut Core, now_ms: f64) -> Result<Vec<Ts<Update>>, JsError> {
        let (replica, mut updates) = (core.replica_at(now_ms).0, Vec::new());
        self.compare_view(replica, &mut updates);
        self.compare_personal(replica, &mut updates);
        while let Some(event) = replica.poll_event() {
            updates.extend(from_event(replica, event));
        }
        while let Some((hash, outcome)) = core.poll_asset() {
            updates.push(match outcome {
                Ok(bytes) => Update::Asset { hash: hash.to_string(), bytes: bytes.into() },
                Err(error) => Update::AssetFailure { hash: hash.to_string(), reason: error.to_string() },
            });
        }
        updates.iter().map(|update| Ok(update.into_ts()?)).collect()
    }
}

impl Observer {
    fn compare_view(&mut self, replica: &Replica, updates: &mut Vec<Update>) {
        // The view is empty between a welcome and the name of the world.
        let Some(world) = replica.world() else { return };
        if self.world.replace(world.id) != Some(world.id) {
            updates.push(Update::World);
        }
        self.revisions.retain(|&id, _| {
            let is_in_view = replica.entity(id).is_some();
            updates.extend((!is_in_view).then_some(Update::Leave { id: id.0 }));
            is_in_view
        });
        for (id, entity) in replica.entities() {
            match self.revisions.insert(id, entity.revision) {
                None => updates.push(Update::Enter { id: id.0 }),
                Some(before) if before != entity.revision => updates.push(Update::Change { id: id.0 }),
                Some(_) => {}
            }
        }
    }

    fn compare_personal(&mut self, replica: &Replica, updates: &mut Vec<Update>) {
        let personal = replica.personal();
        updates.extend(catch_up(&mut self.camera, &replica.camera()).then_some(Update::Camera));
        if std::mem::replace(&mut self.personal_revision, personal.revision) != personal.revision {
            updates.extend(catch_up(&mut self.held, &personal.held).then_some(Update::Held));
            updates.extend(catch_up(&mut self.dialog, &personal.dialog).then_some(Update::Dialog));
            updates.extend(catch_up(&mut self.panel, &personal.panel).then_some(Update::Panel));
            let is_translated = catch_up(&mut self.language, &personal.language);
            updates.extend(is_translated.then_some(Update::Locale));
            let is_redrawn = catch_up(&mut self.screens, &personal.screens);
            updates.extend((is_redrawn || is_translated).then_some(Update::Screens));
        }
    }
}

/// Says whether the copy was behind.
fn catch_up<T: Clone + PartialEq>(copy: &mut T, original: &T) -> bool {
    let differs = copy != original;
    if differs {
        copy.clone_from(original);
    }
    differs
}

fn from_event(replica: &Replica, event: Event) -> Option<Update> {
    Some(match event {
        Event::Reply(reply) => Update::Reply { number: reply.number, refusal: reply.refusal },
        Event::Menu(target, entries) => {
            Update::Menu { target: target.0, entries: entries.into_iter().map(MenuEntry::from).collect() }
        }
        Event::Told(text) => Update::Notice { text },
        Event::Chat(it) => Update::Chat { chat: Chat { channel: it.channel, from: it.from, text: it.text } },
        Event::Signal(signal) => {
            let (kind, name) = match signal.kind {
                SignalKind::Emote(name) => ("emote", name),
                SignalKind::Noise(tag, _) => ("noise", tag),
                SignalKind::Shot { projectile, .. } => {
                    ("shot", replica.catalog().types.get(&projectile)?.name.clone())
                }
            };
            let (source, position) = (signal.source.0, signal.position.into());
            Update::Signal { signal: Signal { kind, name, source, position } }
        }
        Event::Token(token, expires) => Update::Token { token, expires: expires.seconds() * 1e3 },
        // Only edit mode asks for one.
        Event::Export(..) => return None,
    })
}
