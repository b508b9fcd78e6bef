//! The state of the interface while in a world, and how it follows what the replica says.

use std::time::Duration;

use dee_client_protocol::message::Reply;
use dee_model::ids::EntityId;
use dee_model::interface::AIM_ARGUMENT;
use dee_model::theme::BuiltInPart;
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::{Event, Replica};

use super::account_menu::AccountMenu;
use super::context::UiContext;
use super::held_keys::HeldKeys;
use super::hotkeys::{self, Hotkeys};
use super::log::Log;
use super::network::{NetworkPanel, Traffic};
use super::offers::Offers;
use super::pie::Pie;
use super::prompt::Prompt;
use super::screens::Screens;
use super::text_field::TextField;
use super::ui_action::Page;
use super::verb_call::VerbCall;
use super::{hotkey_views, labels, menu, theme, wardrobe};
use crate::avatar::{Travel, aimed_direction};
use crate::input::{Control, KeyCode};
use crate::settings::Settings;

const REFUSAL_SHOWN: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct GameUi {
    /// The screen that the player has opened. It hides the rules' dialogue and panel.
    pub(super) modal: Option<Modal>,
    pub(super) screens: Screens,
    pub(super) account: AccountMenu,
    pub(super) log: Log,
    pub(super) offers: Offers,
    /// The game's keys, as they are shown.
    pub(super) hotkeys: Hotkeys,
    pub(super) held_keys: HeldKeys,
    /// The controls that have just been pressed as the game's keys.
    pub(super) claims: Vec<Control>,
    /// Verbs that wait for the end of the frame, when it is known where the player aims.
    pub(super) unaimed: Vec<VerbCall>,
    /// How the avatar is getting about, and since when.
    pub(super) travel: (Travel, Duration),
    pub(super) network: NetworkPanel,
    /// The time of the first frame in this world.
    pub(super) entered: Option<Duration>,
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
    /// Every hotkey, with those of the entity that was pointed at.
    Hotkeys(Option<EntityId>),
    /// The keys are in the game's part of the HUD.
    Hud,
    Menu(Page),
    Wardrobe,
}

impl GameUi {
    /// What the open screen is called, if one is open.
    pub(super) fn heading(&self, replica: &Replica) -> Option<String> {
        let personal = replica.personal();
        let (dialog, panel) = (personal.dialog.as_ref(), personal.panel.as_ref());
        Some(match &self.modal {
            Some(Modal::Pie(pie)) => pie.heading(replica),
            Some(Modal::Prompt(prompt)) => prompt.heading(),
            Some(Modal::History) => tr!("Messages").to_owned(),
            Some(Modal::Holdings) => tr!("Carried").to_owned(),
            Some(Modal::Hotkeys(_)) => hotkey_views::HEADING.to_owned(),
            Some(Modal::Hud) => menu::REACH_HUD.to_owned(),
            Some(Modal::Menu(page)) => page.heading().to_owned(),
            Some(Modal::Wardrobe) => wardrobe::HEADING.to_owned(),
            None => {
                let title = |title: &Option<String>| title.clone().unwrap_or_default();
                let window = || self.screens.heading().or_else(|| panel.map(|it| title(&it.title)));
                dialog.map(|it| title(&it.title)).or_else(window)?
            }
        })
    }

    pub(super) fn pie(&self) -> Option<&Pie> {
        if let Some(Modal::Pie(pie)) = &self.modal { Some(pie) } else { None }
    }

    pub(super) fn prompt(&self) -> Option<&Prompt> {
        if let Some(Modal::Prompt(prompt)) = &self.modal { Some(prompt) } else { None }
    }

    pub(super) fn has_window(&self) -> bool {
        self.screens.heading().is_some()
    }

    /// What [`UiAction::Field`](super::UiAction::Field) calls the field that is typed in.
    pub(super) fn caret(&self) -> usize {
        match self.modal {
            Some(Modal::Menu(Page::Password)) => self.account.caret,
            _ => self.screens.typing().unwrap_or_default(),
        }
    }

    pub(super) fn field(&mut self, index: usize) -> Option<&mut TextField> {
        match &mut self.modal {
            Some(Modal::Menu(Page::Password)) => self.account.fields.get_mut(index),
            Some(Modal::Prompt(prompt)) if index == 0 => prompt.line(),
            _ => self.screens.field(index),
        }
    }

    /// Whether the keys have stopped moving the avatar.
    pub(super) fn takes_keys(&self) -> bool {
        !matches!(
            self.modal,
            None | Some(Modal::Pie(_) | Modal::History | Modal::Holdings | Modal::Hotkeys(_))
        ) && !self.is_picking()
            || self.screens.typing().is_some()
    }

    pub(super) fn is_picking(&self) -> bool {
        self.prompt().is_some_and(Prompt::is_picking)
    }

    pub(super) fn is_numbered(&self, replica: &Replica) -> bool {
        match self.modal {
            None => replica.personal().dialog.is_some(),
            Some(Modal::Pie(_) | Modal::Prompt(_) | Modal::Holdings | Modal::Hotkeys(_)) => true,
            Some(_) => false,
        }
    }

    pub(super) fn shows_history(&self) -> bool {
        matches!(self.modal, Some(Modal::History)) || self.prompt().is_some_and(Prompt::is_chat)
    }

    pub(super) fn refuse(&mut self, reason: &str) {
        self.refusal = Some((reason.to_owned(), self.clock + REFUSAL_SHOWN));
    }

    pub(super) fn is_rebinding(&self) -> bool {
        matches!(self.modal, Some(Modal::Menu(Page::Controls(Some(_)))))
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
                    Some(reason) => self.refuse(&labels::verbatim(reason)),
                    None if self.report == Some(*number) => {
                        let line = replica
                            .personal()
                            .language
                            .translate(tr!("Your report has gone to the moderators."));
                        self.log.add(&line, theme::ACCENT, self.clock);
                    }
                    None => self.screens.accepted(*number),
                }
            }
            Event::Menu(target, entries) => {
                self.offers.handle_event(*target, entries);
                if let Some(Modal::Pie(pie)) = &mut self.modal {
                    pie.handle_event(*target, entries, replica);
                }
            }
            Event::Signal(_) | Event::Token(..) | Event::Export(..) => {}
        }
    }

    fn follow_keys(&mut self, replica: &mut Replica, context: &UiContext) {
        let UiContext { now, picker, input, situation, candidates, .. } = *context;
        for VerbCall { target, verb, mut args, .. } in self.unaimed.drain(..) {
            let direction = aimed_direction(picker, input);
            args.extend(direction.map(|it| (AIM_ARGUMENT.to_owned(), Value::Vector(it))));
            replica.act(target, &verb.name, args);
        }
        self.offers
            .refresh(replica, (now, self.clock), |replica| hotkeys::entities_to_ask(replica, situation));
        self.hotkeys = Hotkeys::find(replica, situation, &self.offers, candidates.targeted());
        self.held_keys.follow(situation);
        if self.travel.0 != situation.travel {
            self.travel = (situation.travel, self.clock);
        }
    }

    pub(super) fn follow(&mut self, replica: &mut Replica, context: &UiContext, traffic: Traffic) {
        let frame = context.picker.frame;
        self.clock = frame.elapsed.saturating_sub(*self.entered.get_or_insert(frame.elapsed));
        self.refusal.take_if(|(_, goes)| *goes <= self.clock);
        self.network.measure(traffic, self.clock);
        frame.events.iter().for_each(|event| self.handle_event(event, replica));
        self.follow_keys(replica, context);
        let had_window = self.has_window();
        self.screens.follow(replica);
        // The keys go to a window that a button of the HUD has opened.
        self.modal
            .take_if(|modal| matches!(modal, Modal::Hud) && !had_window && self.screens.heading().is_some());
        if !matches!(self.modal, None | Some(Modal::Hud)) || replica.personal().dialog.is_some() {
            self.screens.cancel();
        }
        if !matches!(self.modal, Some(Modal::Menu(Page::Account | Page::Password))) {
            self.account.clear();
        }
        self.modal.take_if(|modal| matches!(modal, Modal::Pie(pie) if pie.is_gone(replica)));
        if let Some(Modal::Pie(pie)) = &mut self.modal {
            pie.refresh(replica, self.clock);
        }
        let has_appeared = replica.avatar().is_some_and(|avatar| replica.entity(avatar).is_some());
        if has_appeared
            && std::mem::take(&mut self.is_new_account)
            && wardrobe::of(replica).is_some()
            && !context.hides(BuiltInPart::Wardrobe)
        {
            self.modal = Some(Modal::Wardrobe);
        }
    }
}
