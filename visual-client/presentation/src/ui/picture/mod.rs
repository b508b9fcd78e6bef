//! The interface's pictures and fonts: those of the game's assets, and those that are drawn here.
//!
//! A view asks for a picture as it is described, and has it in a later frame. One that nobody asks for is dropped.

mod map;
mod portrait;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dee_model::asset::Hash;
use dee_model::catalog::Catalog;
use dee_model::theme::{self, Theme};
use glam::{UVec2, Vec2};
use serde::Serialize;

use self::map::Map;
use self::portrait::Portrait;
use super::style::Rgba;
use crate::assets::{AssetLibrary, LoadState, Pixels, Sampler, Texture};
use crate::frame::Frame;

/// A view that is kept from frame to frame must ask for its pictures again this often.
pub(super) const ASK_EVERY: Duration = Duration::from_secs(5);
const EVICT_AFTER: Duration = Duration::from_secs(20);
/// Any more are not shown until others have been dropped.
const MAX_PICTURES: usize = 1024;
const MAX_MAPS: usize = 4;
const MAX_DECODED: usize = 64;
const ARROW_PIXELS: u32 = 32;

/// What an id stands for never changes, and no id is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct PictureId(pub u32);

/// It is stretched over a view's border box, between its background and its children, and has no say in the layout.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Picture {
    pub id: PictureId,
    /// What its colours and its alpha are multiplied by.
    pub tint: Rgba,
    /// The left, top, right and bottom of the part that is shown, from 0 to 1.
    pub crop: Option<[f32; 4]>,
    /// For nine slices: the size of a corner in its pixels, and the size that it is drawn at.
    pub frame: Option<[f32; 2]>,
}

impl Picture {
    fn whole(id: PictureId) -> Self {
        Self { id, tint: Rgba::WHITE, crop: None, frame: None }
    }

    /// The part of it that has this middle and this size, both as shares of the whole.
    pub(super) fn cropped(self, middle: Vec2, size: Vec2) -> Self {
        let (min, max) = (middle - size / 2.0, middle + size / 2.0);
        Self { crop: Some([min.x, min.y, max.x, max.y]), ..self }
    }
}

/// What a host must do before it paints the views, in order.
#[derive(Debug)]
pub enum PictureChange {
    Add(PictureId, Texture),
    Remove(PictureId),
    /// The font files to try, in order and before the host's own.
    Fonts {
        text: Vec<Bytes>,
        heading: Option<Bytes>,
    },
    /// A model's texture that the host's decode job left encoded. It answers with
    /// [`Ui::picture_decoded`](super::Ui::picture_decoded).
    Decode(PictureId, Texture),
}

/// Gives out ids, and keeps the changes for the host.
#[derive(Default)]
struct Store {
    last_id: u32,
    changes: Vec<PictureChange>,
}

impl Store {
    fn next_id(&mut self) -> PictureId {
        self.last_id += 1;
        PictureId(self.last_id)
    }

    fn replace(&mut self, held: &mut Option<PictureId>, texture: Option<Texture>) {
        let added = texture.map(|texture| (self.next_id(), texture));
        let removed = std::mem::replace(held, added.as_ref().map(|(id, _)| *id));
        self.changes.extend(added.map(|(id, texture)| PictureChange::Add(id, texture)));
        self.changes.extend(removed.map(PictureChange::Remove));
    }
}

fn texture(size: UVec2, pixels: Pixels) -> Texture {
    Texture { width: size.x, height: size.y, pixels, is_color: true, sampler: Sampler::default() }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Image(String),
    /// A model or a type, at so many pixels.
    Portrait(String, u32),
    /// To so many metres.
    Map(u32),
    Arrow,
}

#[derive(Default)]
struct Entry {
    id: Option<PictureId>,
    size: UVec2,
    asked: Duration,
    /// An image's.
    file: Option<Arc<Bytes>>,
    /// Whether a portrait shows the latest catalog, with every texture that has been decoded.
    is_current: bool,
    map: Option<Box<Map>>,
}

#[derive(Default)]
pub(super) struct Pictures {
    store: Store,
    entries: BTreeMap<Subject, Entry>,
    catalog: Arc<Catalog>,
    now: Duration,
    fonts: (Vec<Bytes>, Option<Bytes>),
    /// The textures that the host has been asked to decode, and its answers.
    decoded: BTreeMap<Hash, (PictureId, Option<Texture>)>,
    revision: u32,
}

// What views ask for.
impl Pictures {
    fn ask(&mut self, subject: Subject) -> Option<&Entry> {
        if self.entries.len() >= MAX_PICTURES && !self.entries.contains_key(&subject) {
            return None;
        }
        let entry = self.entries.entry(subject).or_default();
        entry.asked = self.now;
        Some(entry)
    }

    /// With its size in pixels.
    pub(super) fn image(&mut self, name: &str) -> Option<(Picture, Vec2)> {
        let entry = self.ask(Subject::Image(name.to_owned()))?;
        Some((Picture::whole(entry.id?), entry.size.as_vec2()))
    }

    pub(super) fn frame(&mut self, frame: &theme::Frame) -> Option<Picture> {
        let (picture, size) = self.image(&frame.image)?;
        let slice = frame.slice.min((size.min_element() - 1.0) / 2.0).max(0.01);
        Some(Picture { frame: Some([slice, frame.width]), ..picture })
    }

    /// A square picture of the model asset or the type of this name, to be shown at this size.
    pub(super) fn portrait(&mut self, name: &str, side: f32) -> Option<Picture> {
        let pixels = if side > 72.0 { 256 } else { 96 };
        self.ask(Subject::Portrait(name.to_owned(), pixels))?.id.map(Picture::whole)
    }

    /// The world from above, around the avatar. `shares` are how much of twice the radius to show, across and down.
    pub(super) fn map(&mut self, frame: &Frame, radius_m: f32, shares: Vec2) -> Option<Picture> {
        let subject = Subject::Map(radius_m.ceil() as u32);
        let maps = self.entries.range(Subject::Map(0)..Subject::Arrow);
        if maps.filter(|(other, _)| **other != subject).count() >= MAX_MAPS {
            let oldest = self.entries.range_mut(Subject::Map(0)..Subject::Arrow).min_by_key(|it| it.1.asked);
            let (oldest, entry) = oldest.filter(|(_, entry)| entry.asked < self.now)?;
            self.store.replace(&mut entry.id, None);
            let oldest = oldest.clone();
            self.entries.remove(&oldest);
        }
        let entry = self.ask(subject)?;
        let (middle, size) = entry.map.as_ref()?.window(frame.avatar?.pose.position)?;
        Some(Picture::whole(entry.id?).cropped(middle, size * shares))
    }

    /// A white arrowhead that points up.
    pub(super) fn arrow(&mut self) -> Option<Picture> {
        self.ask(Subject::Arrow)?.id.map(Picture::whole)
    }

    /// Changes whenever an answer to any of these would, but for a map's.
    pub(super) fn revision(&self) -> u32 {
        self.revision
    }
}

impl Pictures {
    /// Makes what has been asked for. Call it before the frame's views are described.
    pub(super) fn load(&mut self, assets: &mut AssetLibrary, frame: &Frame) {
        let Self { store, entries, decoded, revision, .. } = self;
        // Time in which there were no frames does not count, since no view could ask.
        let last = std::mem::replace(&mut self.now, frame.elapsed);
        let is_new =
            !Arc::ptr_eq(&std::mem::replace(&mut self.catalog, frame.catalog.clone()), &frame.catalog);
        let mut has_drawn = false;
        entries.retain(|subject, entry| {
            let before = entry.id;
            let is_wanted = last <= entry.asked + EVICT_AFTER;
            entry.is_current &= !is_new;
            match subject {
                _ if !is_wanted => store.replace(&mut entry.id, None),
                Subject::Image(name) => entry.load_image(assets.file(name), store),
                // One a frame, since each takes some milliseconds.
                Subject::Portrait(name, pixels) if !entry.is_current && !has_drawn => {
                    let portrait = Portrait::of(name, &frame.catalog, assets);
                    // A changed model is given as it was until the new one has come.
                    if let Some(portrait) =
                        portrait.filter(|_| before.is_none() || !assets.is_loading_for_interface())
                    {
                        ask_to_decode(&portrait, decoded, store);
                        let drawn = portrait.draw(*pixels, &|hash| decoded.get(&hash)?.1.as_ref());
                        store.replace(
                            &mut entry.id,
                            Some(texture(UVec2::splat(*pixels), Pixels::Rgba(drawn))),
                        );
                        (entry.is_current, has_drawn) = (true, true);
                    }
                }
                Subject::Map(radius_m) => {
                    let map = entry.map.get_or_insert_with(|| Map::new(*radius_m).into());
                    if let Some(drawn) = map.advance(frame, is_new, entry.asked >= last) {
                        store.replace(
                            &mut entry.id,
                            Some(texture(UVec2::splat(map::PIXELS), Pixels::Rgba(drawn))),
                        );
                    }
                    return true;
                }
                Subject::Arrow if before.is_none() => store.replace(&mut entry.id, Some(arrow())),
                Subject::Portrait(..) | Subject::Arrow => {}
            }
            *revision += u32::from(entry.id != before);
            is_wanted
        });
        self.load_fonts(assets, &frame.catalog.theme);
    }

    /// Fonts change all at once, when the last has come.
    fn load_fonts(&mut self, assets: &mut AssetLibrary, theme: &Theme) {
        let mut is_loading = false;
        let mut load = |name: &String| match assets.file(name) {
            LoadState::Ready(file) => Some(Bytes::clone(&file)),
            state => {
                is_loading |= matches!(state, LoadState::Loading);
                None
            }
        };
        let text = Vec::from_iter(theme.fonts.iter().filter_map(&mut load));
        let heading = theme.heading_font.as_ref().and_then(load);
        let addresses = |text: &[Bytes], heading: &Option<Bytes>| {
            (
                Vec::from_iter(text.iter().map(|file| file.as_ptr())),
                heading.as_ref().map(|file| file.as_ptr()),
            )
        };
        if !is_loading && addresses(&text, &heading) != addresses(&self.fonts.0, &self.fonts.1) {
            self.fonts = (text.clone(), heading.clone());
            self.store.changes.push(PictureChange::Fonts { text, heading });
        }
    }

    /// Whether a model or a map that is in view has yet to be drawn.
    pub(super) fn is_drawing(&self) -> bool {
        self.entries.iter().any(|(subject, entry)| match subject {
            Subject::Portrait(..) => !entry.is_current,
            Subject::Map(_) => entry.id.is_none() && entry.asked == self.now,
            Subject::Image(_) | Subject::Arrow => false,
        })
    }

    pub(super) fn take_changes(&mut self) -> Vec<PictureChange> {
        std::mem::take(&mut self.store.changes)
    }

    pub(super) fn set_decoded(&mut self, id: PictureId, size: UVec2, rgba: Vec<u8>) {
        if let Some((_, answer)) = self.decoded.values_mut().find(|(asked, _)| *asked == id) {
            *answer = Some(texture(size, Pixels::Rgba(rgba)));
            self.entries.values_mut().for_each(|entry| entry.is_current = false);
        }
    }
}

impl Entry {
    fn load_image(&mut self, state: LoadState<Bytes>, store: &mut Store) {
        match state {
            LoadState::Ready(file) if !self.file.as_ref().is_some_and(|old| Arc::ptr_eq(old, &file)) => {
                let size = dee_geometry::model::image_size(&file).ok();
                let size = size.map(|(width, height)| UVec2::new(width as u32, height as u32));
                store.replace(
                    &mut self.id,
                    size.map(|size| texture(size, Pixels::Encoded(Bytes::clone(&file)))),
                );
                (self.file, self.size) = (Some(file), size.unwrap_or_default());
            }
            LoadState::Failed => {
                store.replace(&mut self.id, None);
                self.file = None;
            }
            _ => {}
        }
    }
}

fn ask_to_decode(
    portrait: &Portrait,
    decoded: &mut BTreeMap<Hash, (PictureId, Option<Texture>)>,
    store: &mut Store,
) {
    for (hash, texture) in portrait.textures().filter(|(_, it)| matches!(it.pixels, Pixels::Encoded(_))) {
        if decoded.len() < MAX_DECODED && !decoded.contains_key(hash) {
            let id = store.next_id();
            decoded.insert(*hash, (id, None));
            store.changes.push(PictureChange::Decode(id, texture.clone()));
        }
    }
}

fn arrow() -> Texture {
    let pixel = |index: u32| {
        let (x, y) = (((index % ARROW_PIXELS) as f32 - 15.5).abs(), (index / ARROW_PIXELS) as f32);
        // How far within its sides, and within the notch at its foot.
        let depth = ((y - 1.0) * 0.42 - x * 0.9).min((24.0 + x * 0.5 - y) * 0.9);
        let shade = ((depth - 1.5).clamp(0.0, 1.0) * 235.0) as u8 + 20;
        [shade, shade, shade, ((depth + 0.5).clamp(0.0, 1.0) * 255.0) as u8]
    };
    texture(
        UVec2::splat(ARROW_PIXELS),
        Pixels::Rgba((0..ARROW_PIXELS * ARROW_PIXELS).flat_map(pixel).collect()),
    )
}
