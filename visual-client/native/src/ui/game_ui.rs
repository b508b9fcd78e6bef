//! The state of the interface while in a world, and how it follows what the replica says.

use std::time::Duration;

use bevy::prelude::*;
use dee_client_protocol::message::Reply;
use dee_replica::{Event, Replica};

use super::hotkeys::Offers;
use super::log::Log;
use super::network::Network;
use super::pie::Pie;
use super::prompt::Prompt;
use super::text_field::Line;
use super::ui_action::Page;
use super::{labels, wardrobe};
use crate::bindings::Control;
use crate::frame::{Link, News};
use crate::settings::Settings;
use crate::theme;

const REFUSAL_SHOWN: Duration = Duration::from_secs(4);
const MAX_REFUSAL_CHARS: usize = 240;

#[derive(Resource, Default)]
pub(super) struct Play {
    /// What the player has opened. It hides the rules' dialogue and panel.
    pub(super) modal: Option<Modal>,
    pub(super) log: Log,
    pub(super) offers: Offers,
    pub(super) network: Network,
    /// The time spent in this world.
    pub(super) clock: Duration,
    /// The latest refusal, and when it goes.
    pub(super) refusal: Option<(String, Duration)>,
    /// The number of a report that has yet to be answered.
    pub(super) report: Option<u64>,
    /// Whether the avatar maker opens when the avatar appears.
    pub(super) is_newcomer: bool,
}

pub(super) enum Modal {
    Pie(Pie),
    Prompt(Box<Prompt>),
    /// The whole log, in a game with no chat.
    History,
    Holdings,
    Menu(Page),
    Wardrobe,
}

impl Play {
    /// What the open screen is called, if one is open.
    pub(super) fn heading(&self, replica: &Replica) -> Option<String> {
        let personal = replica.personal();
        let titled = |title: &Option<String>| {
            labels::line(title.as_deref().unwrap_or_default(), labels::MAX_LABEL_CHARS)
        };
        Some(match &self.modal {
            Some(Modal::Pie(pie)) => pie.heading(replica),
            Some(Modal::Prompt(prompt)) => prompt.heading(),
            Some(Modal::History) => "Messages".to_owned(),
            Some(Modal::Holdings) => "Carried".to_owned(),
            Some(Modal::Menu(page)) => page.heading().to_owned(),
            Some(Modal::Wardrobe) => wardrobe::HEADING.to_owned(),
            None => titled(
                personal
                    .dialog
                    .as_ref()
                    .map(|it| &it.title)
                    .or(personal.panel.as_ref().map(|it| &it.title))?,
            ),
        })
    }

    pub(super) fn prompt(&self) -> Option<&Prompt> {
        if let Some(Modal::Prompt(prompt)) = &self.modal { Some(prompt) } else { None }
    }

    pub(super) fn line(&mut self) -> Option<&mut Line> {
        if let Some(Modal::Prompt(prompt)) = &mut self.modal { prompt.line() } else { None }
    }

    /// Whether the keys have stopped moving the avatar.
    pub(super) fn takes_keys(&self) -> bool {
        !matches!(self.modal, None | Some(Modal::Pie(_) | Modal::History | Modal::Holdings))
            && !self.is_picking()
    }

    pub(super) fn is_picking(&self) -> bool {
        self.prompt().is_some_and(Prompt::is_picking)
    }

    pub(super) fn is_numbered(&self, replica: &Replica) -> bool {
        match self.modal {
            None => replica.personal().dialog.is_some(),
            Some(Modal::Pie(_) | Modal::Prompt(_) | Modal::Holdings) => true,
            Some(_) => false,
        }
    }

    pub(super) fn shows_history(&self) -> bool {
        matches!(self.modal, Some(Modal::History)) || self.prompt().is_some_and(Prompt::is_chat)
    }

    pub(super) fn refuse(&mut self, reason: &str) {
        self.refusal = Some((labels::line(reason, MAX_REFUSAL_CHARS), self.clock + REFUSAL_SHOWN));
    }

    /// Says whether an action was waiting for a control. Escape leaves it as it was.
    pub(super) fn rebind(&mut self, control: Control, settings: &mut Settings) -> bool {
        let Some(Modal::Menu(Page::Controls(waiting))) = &mut self.modal else { return false };
        let Some(action) = waiting.take() else { return false };
        if control != Control::Key(KeyCode::Escape) {
            settings.keys.bind(action, control);
        }
        true
    }

    fn hear(&mut self, event: &Event, replica: &Replica) {
        match event {
            Event::Told(line) => self.log.add(line, theme::ACCENT, self.clock),
            Event::Chat(chat) => {
                let color = if chat.channel.is_some() { theme::GOOD } else { theme::INK };
                self.log.add(&labels::line(&chat.to_string(), usize::MAX), color, self.clock);
            }
            Event::Reply(Reply { number, refusal }) => {
                self.offers.doubt();
                match refusal {
                    Some(reason) => self.refuse(reason),
                    None if self.report == Some(*number) => {
                        self.log.add("Your report has gone to the moderators.", theme::ACCENT, self.clock);
                    }
                    None => {}
                }
            }
            Event::Menu(target, entries) => {
                if Some(*target) == replica.avatar() {
                    self.offers.hear(entries);
                }
                if let Some(Modal::Pie(pie)) = &mut self.modal {
                    pie.hear(*target, entries, replica);
                }
            }
            Event::Signal(_) | Event::Token(..) | Event::Export(..) => {}
        }
    }
}

pub(super) fn follow(
    link: If<Res<Link>>,
    mut news: MessageReader<News>,
    time: Res<Time<Real>>,
    play: ResMut<Play>,
) {
    let play = play.into_inner();
    play.clock += time.delta();
    play.refusal.take_if(|(_, goes)| *goes <= play.clock);
    play.network.measure(link.stats(), play.clock);
    if !play.shows_history() {
        play.log.scroll_to_end();
    }
    link.with(|replica, _| {
        news.read().for_each(|news| play.hear(news, replica));
        play.offers.refresh(replica, play.clock);
        play.modal.take_if(|modal| matches!(modal, Modal::Pie(pie) if pie.is_gone(replica)));
        if let Some(Modal::Pie(pie)) = &mut play.modal {
            pie.refresh(replica, play.clock);
        }
        let has_appeared = replica.avatar().is_some_and(|avatar| replica.entity(avatar).is_some());
        if has_appeared && std::mem::take(&mut play.is_newcomer) && wardrobe::of(replica).is_some() {
            play.modal = Some(Modal::Wardrobe);
        }
    });
}
