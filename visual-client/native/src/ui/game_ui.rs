//! The state of the interface while in a world, and how it follows what the replica says.

use std::time::Duration;

use bevy::prelude::*;
use dee_client_protocol::message::Reply;
use dee_replica::{Event, Replica};

use super::hotkeys::Offers;
use super::log::Log;
use super::network::NetworkPanel;
use super::pie::Pie;
use super::prompt::Prompt;
use super::text_field::TextField;
use super::ui_action::Page;
use super::{labels, wardrobe};
use crate::bindings::Control;
use crate::frame::{ActiveConnection, ReplicaEvent};
use crate::settings::Settings;
use crate::theme;

const REFUSAL_SHOWN: Duration = Duration::from_secs(4);
const MAX_REFUSAL_CHARS: usize = 240;

#[derive(Resource, Default)]
pub(super) struct GameUi {
    /// The screen that the player has opened. It hides the rules' dialogue and panel.
    pub(super) modal: Option<Modal>,
    pub(super) log: Log,
    pub(super) offers: Offers,
    pub(super) network: NetworkPanel,
    /// The time spent in this world.
    pub(super) clock: Duration,
    /// The latest refusal, and when it goes.
    pub(super) refusal: Option<(String, Duration)>,
    /// The number of a report that has yet to be answered.
    pub(super) report: Option<u64>,
    /// Whether the avatar maker opens when the avatar appears.
    pub(super) is_new_account: bool,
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

impl GameUi {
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

    pub(super) fn line(&mut self) -> Option<&mut TextField> {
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

    fn handle_event(&mut self, event: &Event, replica: &Replica) {
        match event {
            Event::Told(line) => self.log.add(line, theme::ACCENT, self.clock),
            Event::Chat(chat) => {
                let color = if chat.channel.is_some() { theme::GOOD } else { theme::INK };
                self.log.add(&labels::line(&chat.to_string(), usize::MAX), color, self.clock);
            }
            Event::Reply(Reply { number, refusal }) => {
                self.offers.invalidate();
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
                    self.offers.handle_event(entries);
                }
                if let Some(Modal::Pie(pie)) = &mut self.modal {
                    pie.handle_event(*target, entries, replica);
                }
            }
            Event::Signal(_) | Event::Token(..) | Event::Export(..) => {}
        }
    }
}

pub(super) fn follow(
    connection: If<Res<ActiveConnection>>,
    mut events: MessageReader<ReplicaEvent>,
    time: Res<Time<Real>>,
    game_ui: ResMut<GameUi>,
) {
    let game_ui = game_ui.into_inner();
    game_ui.clock += time.delta();
    game_ui.refusal.take_if(|(_, goes)| *goes <= game_ui.clock);
    game_ui.network.measure(connection.stats(), game_ui.clock);
    if !game_ui.shows_history() {
        game_ui.log.scroll_to_end();
    }
    connection.with(|replica, _| {
        events.read().for_each(|event| game_ui.handle_event(event, replica));
        game_ui.offers.refresh(replica, game_ui.clock);
        game_ui.modal.take_if(|modal| matches!(modal, Modal::Pie(pie) if pie.is_gone(replica)));
        if let Some(Modal::Pie(pie)) = &mut game_ui.modal {
            pie.refresh(replica, game_ui.clock);
        }
        let has_appeared = replica.avatar().is_some_and(|avatar| replica.entity(avatar).is_some());
        if has_appeared && std::mem::take(&mut game_ui.is_new_account) && wardrobe::of(replica).is_some() {
            game_ui.modal = Some(Modal::Wardrobe);
        }
    });
}
