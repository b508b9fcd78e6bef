//! The events that a replica delivers to its user, each exactly once.

use std::collections::VecDeque;

use dee_client_protocol::message::{MenuEntry, Notice, Reply};
use dee_model::ids::EntityId;
use dee_model::locale::Language;
use dee_model::text;
use dee_model::time::Time;
use dee_model::timeline::Step;
use dee_model::weapon::Signal;

use crate::scene::Scene;

/// Events that may wait to be taken. Past it, signals and speech are dropped.
const MAX_WAITING_EVENTS: usize = 4096;
/// Enough lines that one whose speaker comes into view again is not repeated.
const SPEECHES_REMEMBERED: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A verb's outcome, once for each [`Replica::act`](crate::Replica::act).
    Reply(Reply),
    /// An entity's verbs.
    Menu(EntityId, Vec<MenuEntry>),
    /// A line from the rules.
    Told(String),
    Chat(Chat),
    /// An emote, a noise or a shot. Its time is a [render time](crate::Replica::render_time).
    Signal(Signal),
    /// A token that signs in until this time, in place of the password.
    Token(String, Time),
    /// The name of a world that edit mode has exported, and its file's text.
    Export(String, String),
}

/// A line that someone in view has said aloud, or that has come on a channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Chat {
    /// The channel, if it was not said aloud.
    pub channel: Option<String>,
    /// The speaker's name.
    pub from: Option<String>,
    pub text: String,
}

impl std::fmt::Display for Chat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.channel.iter().try_for_each(|channel| write!(f, "[{channel}] "))?;
        self.from.iter().try_for_each(|from| write!(f, "{from}: "))?;
        f.write_str(&self.text)
    }
}

impl From<Notice> for Event {
    fn from(notice: Notice) -> Self {
        match notice {
            Notice::Tell(line) => Self::Told(line),
            Notice::Published { channel, from, text } => {
                Self::Chat(Chat { channel: Some(channel), from, text })
            }
        }
    }
}

impl Event {
    pub(crate) fn translate(&mut self, language: &Language) {
        let translate = |text: &mut String| *text = language.translate(text).into_owned();
        match self {
            Self::Reply(reply) => reply.refusal.iter_mut().for_each(translate),
            Self::Menu(_, entries) => entries
                .iter_mut()
                .flat_map(|it| it.refusal.iter_mut().chain([&mut it.label]))
                .for_each(translate),
            Self::Told(line) | Self::Chat(Chat { from: None, text: line, .. }) => translate(line),
            Self::Chat(Chat { from: Some(from), text, .. }) => {
                (*from, *text) = (language.expand(from).into_owned(), language.expand(text).into_owned())
            }
            Self::Signal(_) | Self::Token(..) | Self::Export(..) => {}
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct EventQueue {
    waiting: VecDeque<Event>,
    /// The timelines whose speech has been queued, newest first.
    spoken: VecDeque<(EntityId, u64, Time)>,
}

impl EventQueue {
    pub(crate) fn pop(&mut self) -> Option<Event> {
        self.waiting.pop_front()
    }

    pub(crate) fn push(&mut self, event: Event) {
        let is_droppable = matches!(event, Event::Signal(_) | Event::Chat(Chat { channel: None, .. }));
        if !is_droppable || self.waiting.len() < MAX_WAITING_EVENTS {
            self.waiting.push_back(event);
        }
    }

    /// Queues, as chat, what an entity's timelines are saying aloud.
    pub(crate) fn push_speech(&mut self, scene: &Scene, id: EntityId, cluster_time: Time) {
        let Some(visual_state) = scene.entity(id).and_then(|entity| entity.visual_state.as_ref()) else {
            return;
        };
        for playing in &visual_state.playing {
            let (key, age_s) =
                ((id, playing.number, playing.began), cluster_time.seconds_after(playing.began));
            let lines = Vec::from_iter(playing.timeline.steps().into_iter().filter_map(|step| match step {
                (start, seconds, Step::Say(text)) if age_s < start + seconds => Some(text.clone()),
                _ => None,
            }));
            if lines.is_empty() || self.spoken.contains(&key) {
                continue;
            }
            self.spoken.truncate(SPEECHES_REMEMBERED - 1);
            self.spoken.push_front(key);
            for line in lines {
                // A player's own words are never looked up.
                let text = if visual_state.name.is_some() { line } else { text::translatable(&line) };
                self.push(Event::Chat(Chat { channel: None, from: scene.label(id), text }));
            }
        }
    }
}
