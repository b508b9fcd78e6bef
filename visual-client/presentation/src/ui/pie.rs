//! The pie menu: an entity's verbs in a ring, with the reason for each that is not on offer. Emotes use it too.

use std::f32::consts::TAU;
use std::time::Duration;

use dee_client_protocol::message::MenuEntry;
use dee_model::ids::EntityId;
use dee_model::tr;
use dee_replica::Replica;
use glam::Vec2;

use super::labels;
use super::ui_action::UiAction;
use super::verb_call::VerbCall;
use crate::sort;

/// An open menu is asked for again this often, so that walking up to something brings its verbs on offer.
const REFRESH: Duration = Duration::from_millis(500);
const SLICES_A_PAGE: usize = 8;

pub(super) struct Pie {
    /// `None` for emotes.
    pub(super) target: Option<EntityId>,
    /// Where it was opened.
    pub(super) at: Vec2,
    asked: Option<Duration>,
    /// `None` until the rules have answered.
    slices: Option<Vec<Slice>>,
    page: usize,
}

#[derive(Clone)]
pub(super) struct Slice {
    pub(super) label: String,
    pub(super) press: UiAction,
}

impl Slice {
    fn new(label: &str, press: UiAction) -> Self {
        Self { label: label.to_owned(), press }
    }

    pub(super) fn refusal(&self) -> Option<&str> {
        if let UiAction::Explain(reason) = &self.press { Some(reason) } else { None }
    }
}

impl Pie {
    pub(super) fn of_entity(target: EntityId, at: Vec2) -> Self {
        Self { target: Some(target), at, asked: None, slices: None, page: 0 }
    }

    pub(super) fn of_emotes(replica: &Replica, at: Vec2) -> Option<Self> {
        let emotes = replica.type_of(replica.avatar()?)?.visual.as_ref()?.emotes.keys();
        let slices = Vec::from_iter(
            emotes.map(|name| Slice::new(&labels::title(name), UiAction::Emote(name.clone()))),
        );
        (!slices.is_empty()).then_some(Self { target: None, at, asked: None, slices: Some(slices), page: 0 })
    }

    pub(super) fn heading(&self, replica: &Replica) -> String {
        match self.target {
            _ if self.slices.is_none() => String::new(),
            Some(target) => labels::name_of(replica, target),
            None => tr!("Emotes").to_owned(),
        }
    }

    pub(super) fn is_gone(&self, replica: &Replica) -> bool {
        self.target.is_some_and(|target| replica.type_of(target).is_none())
    }

    pub(super) fn refresh(&mut self, replica: &mut Replica, clock: Duration) {
        if let Some(target) = self.target.filter(|_| self.asked.is_none_or(|asked| clock >= asked + REFRESH))
        {
            self.asked = Some(clock);
            replica.ask_menu(target);
        }
    }

    pub(super) fn handle_event(&mut self, target: EntityId, entries: &[MenuEntry], replica: &Replica) {
        let Some(entity_type) = replica.type_of(target).filter(|_| self.target == Some(target)) else {
            return;
        };
        let mut slices = Vec::from_iter(entries.iter().filter_map(|entry| {
            let call = VerbCall::new(target, entity_type.verb(&entry.verb)?);
            Some(Slice::new(
                &labels::verbatim(&entry.label),
                entry
                    .refusal
                    .as_deref()
                    .map(labels::verbatim)
                    .map_or(UiAction::Use(call.into()), UiAction::Explain),
            ))
        }));
        match replica.avatar() {
            Some(own) if own == target && !replica.personal().held.is_empty() => {
                slices.push(Slice::new(tr!("Carried…"), UiAction::Holdings));
            }
            Some(own) if own != target && labels::is_player(replica, target) => {
                slices.push(Slice::new(tr!("Report…"), UiAction::Use(VerbCall::report(own, target).into())));
            }
            _ => {}
        }
        self.arrange(slices);
    }

    /// What is on offer comes first, but nothing moves from under the cursor while the menu is open.
    fn arrange(&mut self, mut slices: Vec<Slice>) {
        let before = self.slices.take().unwrap_or_default();
        let index =
            |slice: &Slice| before.iter().position(|old| old.label == slice.label).unwrap_or(before.len());
        sort::by_rank(&mut slices, |slice| {
            (2 * index(slice) + usize::from(slice.refusal().is_some())) as f32
        });
        self.slices = Some(slices);
    }

    pub(super) fn turn_page(&mut self) {
        self.page += 1;
    }

    /// Whether the rules have answered that there is nothing to do.
    pub(super) fn is_empty(&self) -> bool {
        self.slices.as_ref().is_some_and(Vec::is_empty)
    }

    pub(super) fn shown(&self) -> Vec<Slice> {
        let slices = self.slices.as_deref().unwrap_or_default();
        if slices.len() <= SLICES_A_PAGE {
            return slices.to_vec();
        }
        let pages = Vec::from_iter(slices.chunks(SLICES_A_PAGE - 1));
        let page = self.page % pages.len();
        [
            pages[page],
            &[Slice::new(
                &tr!("More ({page}/{pages})", page = page + 1, pages = pages.len()),
                UiAction::More,
            )],
        ]
        .concat()
    }

    /// The index of the slice that a stick points at. They go clockwise from the top.
    pub(super) fn slice_toward(&self, direction: Vec2) -> usize {
        let count = self.shown().len().max(1);
        (direction.x.atan2(-direction.y).rem_euclid(TAU) / TAU * count as f32).round() as usize % count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pie(count: usize) -> Pie {
        let mut pie = Pie::of_entity(EntityId(1), Vec2::ZERO);
        pie.arrange((0..count).map(|number| Slice::new(&number.to_string(), UiAction::Cancel)).collect());
        pie
    }

    fn labels(pie: &Pie) -> String {
        dee_model::text::plain(&Vec::from_iter(pie.shown().into_iter().map(|slice| slice.label)).join(" "))
            .into_owned()
    }

    #[test]
    fn a_stick_reaches_each_slice_clockwise_from_the_top() {
        let pushes = [Vec2::NEG_Y, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::new(-0.1, -1.0)];
        assert_eq!(pushes.map(|push| pie(4).slice_toward(push)), [0, 1, 2, 3, 0]);
    }

    #[test]
    fn every_verb_of_a_long_menu_is_on_some_page() {
        let mut pie = pie(9);
        assert_eq!(labels(&pie), "0 1 2 3 4 5 6 More (1/2)");
        pie.turn_page();
        assert_eq!(labels(&pie), "7 8 More (2/2)");
    }

    #[test]
    fn a_verb_that_comes_on_offer_keeps_its_place() {
        let (mut pie, refused) = (pie(0), || UiAction::Explain("Too far.".into()));
        pie.arrange(vec![Slice::new("Buy", refused()), Slice::new("Look", UiAction::Cancel)]);
        pie.arrange(vec![Slice::new("Buy", UiAction::Cancel), Slice::new("Look", refused())]);
        assert_eq!(labels(&pie), "Look Buy");
    }
}
