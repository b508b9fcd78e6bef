//! Which views the cursor, the keys and the fingers are on, and the input that has yet to reach them.

use std::collections::VecDeque;

use glam::Vec2;

use super::context::UiRequest;
use super::host::ViewEvent;
use super::layers::Layers;
use super::screens::ScreenAction;
use super::view::ViewId;
use crate::input::{Action, UiInput};

/// Input beyond this is dropped.
const MAX_WAITING: usize = 4096;

pub(super) enum Waiting {
    Input(UiInput),
    Event(ViewEvent),
}

/// A pointer that has gone down on a view that drags.
pub(super) struct Grab {
    pub(super) id: ViewId,
    pub(super) action: ScreenAction,
    /// In logical pixels.
    pub(super) from: Vec2,
    pub(super) has_moved: bool,
    /// Whether it is the mouse of a host that reports no drags.
    pub(super) is_polled: bool,
}

#[derive(Default)]
pub(super) struct Selection {
    pub(super) grab: Option<Grab>,
    /// What a finger has rested on until its tooltip showed. Lifting the finger does not press it.
    pub(super) long_pressed: Option<ViewId>,
    /// Whether the keys or a gamepad were used after the cursor last came to a view.
    pub(super) follows_keys: bool,
    hovered: Option<ViewId>,
    selected: Option<ViewId>,
    /// The on-screen buttons that are down, each with the action that it stands for, if it is not one of the game's keys.
    held: Vec<(ViewId, Option<Action>)>,
    waiting: VecDeque<Waiting>,
    requests: Vec<UiRequest>,
}

impl Selection {
    pub(super) fn queue_event(&mut self, event: ViewEvent) {
        match event {
            ViewEvent::Hover { id } => {
                if id.is_some() && self.hovered != id {
                    (self.long_pressed, self.follows_keys) = (None, false);
                }
                self.hovered = id;
            }
            event => self.queue(Waiting::Event(event)),
        }
    }

    pub(super) fn queue(&mut self, waiting: Waiting) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(waiting);
        }
    }

    pub(super) fn next_waiting(&mut self) -> Option<Waiting> {
        self.waiting.pop_front()
    }

    pub(super) fn hovered(&self) -> Option<ViewId> {
        self.hovered
    }

    pub(super) fn selected(&self) -> Option<ViewId> {
        self.selected
    }

    /// What the player's attention is on.
    pub(super) fn pointed(&self) -> Option<ViewId> {
        self.selected.filter(|_| self.follows_keys).or(self.hovered)
    }

    pub(super) fn select(&mut self, id: Option<ViewId>) {
        self.selected = id;
    }

    pub(super) fn clear(&mut self) {
        self.selected = None;
    }

    /// A browser leaves its cursor and its focus on whatever was last tapped, which should not stay lit.
    pub(super) fn lit(&self, touch: bool) -> Vec<ViewId> {
        let pointed = [self.hovered, self.selected].into_iter().flatten().filter(|_| !touch);
        pointed.chain(self.held.iter().map(|&(id, _)| id)).collect()
    }

    pub(super) fn is_held(&self, id: ViewId) -> bool {
        self.held.iter().any(|&(other, _)| other == id)
    }

    pub(super) fn hold(&mut self, id: ViewId, action: Option<Action>) {
        if !self.is_held(id) {
            self.held.push((id, action));
            self.requests.extend(action.map(|action| UiRequest::Button { action, pressed: true }));
        }
    }

    pub(super) fn release(&mut self, is_released: impl Fn(ViewId) -> bool) {
        let released = self.held.extract_if(.., |(id, _)| is_released(*id)).filter_map(|(_, action)| action);
        self.requests.extend(released.map(|action| UiRequest::Button { action, pressed: false }));
    }

    /// The host hears nothing more of a view that has left the screen.
    pub(super) fn forget_absent(&mut self, layers: &Layers) {
        let is_absent = |id| layers.find(id).is_none();
        self.hovered.take_if(|id| is_absent(*id));
        self.selected.take_if(|id| is_absent(*id));
        self.release(is_absent);
    }

    pub(super) fn request(&mut self, request: UiRequest) {
        self.requests.push(request);
    }

    pub(super) fn take_requests(&mut self) -> Vec<UiRequest> {
        std::mem::take(&mut self.requests)
    }
}
