//! Prints what has changed since the player was last told, and remembers which list their numbers refer to.

use std::collections::BTreeMap;

use dee_brain::{HeadlessPlayer, ReadScreen, Ride, translated_panel};
use dee_client_protocol::message::HeldEntity;
use dee_model::body::Medium;
use dee_model::ids::EntityId;
use dee_model::interface::{Dialog, Panel, PlayerRefusal};
use dee_model::time::Time;
use dee_model::tr;
use dee_model::weapon::Weapon;
use dee_model::widget::Screen;

use crate::narrator::{look_around, show_dialog, show_panel};
use crate::output::{say, set_language, translate};
use crate::phrase::Phrase;
use crate::scenery;
use crate::screens::Screens;

/// Something that was printed with numbers.
#[derive(Clone)]
pub(crate) enum NumberedList {
    Dialog(Dialog),
    Panel(Panel),
    /// Whichever screen was printed last.
    Screen,
}

/// What the player has been told so far.
#[derive(Default)]
pub(crate) struct UpdatePrinter {
    line: u64,
    dialog: Option<Dialog>,
    panel: Option<Panel>,
    screens: Screens,
    last_list: Option<NumberedList>,
    world: Option<String>,
    /// What the avatar is on, and in which seat.
    seat: Option<(EntityId, Option<String>)>,
    medium: Option<Medium>,
    is_disconnected: bool,
    queue_place: Option<u32>,
}

impl UpdatePrinter {
    pub(crate) fn print(&mut self, player: &HeadlessPlayer, follows_command: bool) {
        self.print_connection_change(player);
        // A new connection sends the language and the screens again, so they are left as they are until then.
        let is_settled = !self.is_disconnected;
        if is_settled {
            set_language(player.with(|replica, _| replica.personal().language.clone()));
        }
        for (number, line) in player.lines_after(self.line) {
            self.line = number;
            say(line.replace('\n', " "));
        }
        self.print_seat_and_medium(player);
        let (dialog, panel, world) = player.with(|replica, _| {
            let personal = replica.personal();
            (
                personal.dialog.clone(),
                translated_panel(replica),
                replica.world().map(|world| world.name.clone()),
            )
        });
        if world.is_some() && self.world.is_some() && world != self.world {
            player.let_view_fill();
            look_around(player, false);
        }
        if is_settled
            && self.screens.update(player.with(|replica, now| ReadScreen::all(replica, now)), follows_command)
        {
            self.last_list = Some(NumberedList::Screen);
        }
        if let Some(panel) = panel.as_ref().filter(|_| panel != self.panel) {
            show_panel(panel);
            self.last_list = Some(NumberedList::Panel(panel.clone()));
        }
        let is_uncovered = match self.last_list {
            Some(NumberedList::Panel(_)) => panel.is_none(),
            Some(NumberedList::Screen) => !self.screens.has_numbers(),
            _ => false,
        };
        if let Some(dialog) = dialog.as_ref().filter(|_| dialog != self.dialog || is_uncovered) {
            show_dialog(dialog);
            self.last_list = Some(NumberedList::Dialog(dialog.clone()));
        }
        (self.dialog, self.panel, self.world) = (dialog, panel, world.or(self.world.take()));
    }

    pub(crate) fn screens(&mut self) -> &mut Screens {
        &mut self.screens
    }

    pub(crate) fn read_screen(
        &mut self,
        player: &HeadlessPlayer,
        name: &Phrase,
    ) -> Result<(), PlayerRefusal> {
        self.screens.read(name, player.with(|replica, now| ReadScreen::all(replica, now)))?;
        self.last_list = Some(NumberedList::Screen);
        Ok(())
    }

    /// A look round says whether the avatar is swimming, so that is not news afterwards.
    pub(crate) fn look_around(&mut self, player: &HeadlessPlayer) {
        look_around(player, false);
        self.medium = player.with(|replica, _| replica.movement()?.stance.medium);
    }

    fn print_seat_and_medium(&mut self, player: &HeadlessPlayer) {
        let seen = player.with(|replica, now| {
            let avatar = replica.avatar().filter(|&id| replica.entity(id).is_some())?;
            Some((Ride::of(replica, now), replica.stance(avatar).medium))
        });
        let Some((ride, medium)) = seen else { return };
        let seat = ride.as_ref().map(|ride| (ride.carrier, ride.seat.clone()));
        let was_elsewhere = std::mem::replace(&mut self.seat, seat) != self.seat;
        let before = std::mem::replace(&mut self.medium, medium);
        // The first look round has said how things stood at the start.
        if self.world.is_none() {
            return;
        }
        if was_elsewhere {
            say(ride.map_or(tr!("You get off.").to_owned(), |ride| scenery::seat(player, &ride)));
        }
        match (before, medium) {
            (Some(Medium::Water), None) => say(tr!("You are out of the water.")),
            (_, Some(entered)) if before != medium => say(scenery::within(entered)),
            _ => {}
        }
    }

    pub(crate) fn print_connection_change(&mut self, player: &HeadlessPlayer) {
        // It is not back, for the player, until they are in their own view again.
        let is_disconnected = player.with(|replica, _| {
            let is_in_view = replica.avatar().is_some_and(|avatar| replica.type_of(avatar).is_some());
            !replica.is_admitted() || self.is_disconnected && !is_in_view
        });
        match (
            std::mem::replace(&mut self.is_disconnected, is_disconnected),
            is_disconnected,
            player.ending(),
        ) {
            (false, true, Some(reason)) => {
                say(tr!("The connection has ended: {reason}", reason = translate(&reason)))
            }
            (false, true, None) => say(tr!("The connection is lost. Trying to get it back.")),
            (true, false, _) => {
                player.let_view_fill();
                say(tr!("The connection is back."));
            }
            _ => {}
        }
        let place = player.with(|replica, _| replica.queue_place());
        if let Some(place) = place.filter(|_| place != self.queue_place) {
            say(tr!("The world is full. You are number {n} in the queue.", n = place));
        }
        self.queue_place = place;
    }

    /// The list that was printed last, while it is open.
    pub(crate) fn last_list(&self) -> Option<NumberedList> {
        self.last_list.clone().filter(|list| match list {
            NumberedList::Dialog(_) => self.dialog.is_some(),
            NumberedList::Panel(_) => self.panel.is_some(),
            NumberedList::Screen => true,
        })
    }

    /// Has the open dialogue printed again with the next updates.
    pub(crate) fn repeat_dialog(&mut self) {
        self.dialog = None;
    }

    /// Whether the rules have said or shown anything since then. A panel that they have sent again counts too.
    pub(crate) fn has_output_since(&mut self, then: &PersonalSnapshot, player: &HeadlessPlayer) -> bool {
        let now = PersonalSnapshot::of(player);
        let is_repeated = now.repeats_panel_of(then);
        if is_repeated {
            self.panel = None;
        }
        is_repeated
            || now.line != then.line
            || now.screens != then.screens
            || now.dialog.is_some() && now.dialog != then.dialog
            || now.panel.is_some() && now.panel != then.panel
    }
}

/// All that the player alone had been sent at some moment.
pub(crate) struct PersonalSnapshot {
    line: Option<u64>,
    revision: u64,
    dialog: Option<Dialog>,
    panel: Option<Panel>,
    screens: BTreeMap<String, Screen>,
    belongings: (BTreeMap<EntityId, HeldEntity>, Option<Weapon>),
    cooldowns: BTreeMap<(EntityId, String), (Time, Time)>,
}

impl PersonalSnapshot {
    pub(crate) fn of(player: &HeadlessPlayer) -> Self {
        let line = player.lines_after(0).last().map(|(number, _)| *number);
        player.with(|replica, _| {
            let personal = replica.personal();
            Self {
                line,
                revision: personal.revision,
                dialog: personal.dialog.clone(),
                panel: personal.panel.clone(),
                screens: personal.screens.clone(),
                belongings: (personal.held.clone(), personal.weapon.clone()),
                cooldowns: personal.cooldowns.clone(),
            }
        })
    }

    /// The same panel, sent again, shows only as a revision that nothing else accounts for.
    fn repeats_panel_of(&self, then: &Self) -> bool {
        self.panel.is_some()
            && self.screens == then.screens
            && (&self.panel, &self.dialog, &self.belongings) == (&then.panel, &then.dialog, &then.belongings)
            && self.revision > then.revision + u64::from(self.cooldowns != then.cooldowns)
    }
}
