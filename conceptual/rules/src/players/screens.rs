//! Draws the screens of connected players and the signs that someone sees, and draws them again when they are stale.
//!
//! Each is a *view*. A view remembers what its `draw` read and what its client has, and none of that is stored.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::ToClient;
use dee_compiler::ScreenDeclaration;
use dee_model::ids::EntityId;
use dee_model::time::{TICK_HZ, TICKS_PER_ROUND, Time};
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{InputControl, Screen, Widget, WidgetKind};

use super::actors::ActorLinks;
use super::subscriptions::Subscriptions;
use crate::runtime::{DrawMemo, Drawing, Failure, Subject, draw};
use crate::state::Read;
use crate::transaction::{ClientEffect, Handler, Transactions, ViewId};

/// The shortest time between two draws of a view.
const ROUND: Duration = Duration::from_micros(1_000_000 * TICKS_PER_ROUND / TICK_HZ);
/// How often a view is drawn if it has read the clock, or a field that drifts.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
/// The number of an entity's sign among its views.
const SIGN: u64 = u64::MAX;

#[derive(Default)]
struct View {
    name: Rc<str>,
    reads: Vec<Read>,
    /// What was last sent. A sign that is drawn as nothing has none.
    shown: Option<Screen>,
    memo: DrawMemo,
    drawn_at: Option<Time>,
    /// When it is to be drawn, if it is in the queue.
    due: Option<Time>,
    /// Whether something has changed since it was drawn, other than the time.
    is_stale: bool,
}

#[derive(Default)]
pub(super) struct Screens {
    views: BTreeMap<ViewId, View>,
    queue: BTreeSet<(Time, ViewId)>,
}

impl Screens {
    pub(super) fn next_due(&self) -> Option<Time> {
        self.queue.first().map(|(due, _)| *due)
    }

    pub(super) fn sign(&self, id: EntityId) -> Option<Arc<Widget>> {
        Some(self.views.get(&(id, SIGN))?.shown.as_ref()?.root.clone())
    }

    fn screens_of(&self, avatar: EntityId) -> impl Iterator<Item = (&ViewId, &View)> {
        self.views.range((avatar, 0)..(avatar, SIGN))
    }

    /// The entities that an avatar's screens name, as something that a verb is used on or with.
    pub(super) fn offers(&self, avatar: EntityId) -> Vec<EntityId> {
        let (roots, mut named) =
            (self.screens_of(avatar).filter_map(|(_, it)| it.shown.as_ref()), Vec::new());
        for widget in roots.flat_map(|screen| screen.root.descendants()) {
            for call in widget.calls() {
                named.push(call.target);
                call.args.iter().for_each(|(_, value)| value.collect_entities(&mut named));
            }
            match &widget.kind {
                WidgetKind::Slot(slot) => slot.holds.collect_entities(&mut named),
                WidgetKind::Input(input) => {
                    if let InputControl::Choice(options) = &input.control {
                        options.iter().for_each(|(_, value)| value.collect_entities(&mut named));
                    }
                }
                _ => {}
            }
        }
        named
    }

    /// Queues the views that have read what the transactions so far have changed.
    pub(super) fn follow_changes(&mut self, tx: &mut Transactions) {
        let now = tx.now();
        tx.take_stale_views().into_iter().for_each(|id| self.mark_stale(now, id));
    }

    pub(super) fn mark_all_stale(&mut self, now: Time) {
        Vec::from_iter(self.views.keys().copied()).into_iter().for_each(|id| self.mark_stale(now, id));
    }

    fn mark_stale(&mut self, now: Time, id: ViewId) {
        let Some(view) = self.views.get_mut(&id).filter(|view| !view.is_stale) else { return };
        view.is_stale = true;
        let due = view.drawn_at.map_or(now, |drawn_at| now.max(drawn_at + ROUND));
        self.schedule(id, Some(due));
    }

    fn schedule(&mut self, id: ViewId, due: Option<Time>) {
        let Some(view) = self.views.get_mut(&id) else { return };
        if let Some(earlier) = mem::replace(&mut view.due, due) {
            self.queue.remove(&(earlier, id));
        }
        self.queue.extend(due.map(|due| (due, id)));
    }

    fn remove(&mut self, tx: &mut Transactions, id: ViewId) -> Option<View> {
        self.schedule(id, None);
        let view = self.views.remove(&id)?;
        tx.watchers.watch(id, &view.reads, &[]);
        if id.1 == SIGN && view.shown.is_some() {
            tx.effects.clients.push(ClientEffect::OutwardChanged(id.0));
        }
        Some(view)
    }

    /// Starts afresh for a new connection, which has none of the screens.
    pub(super) fn connected(&mut self, tx: &mut Transactions, links: ActorLinks, avatar: EntityId) {
        Vec::from_iter(self.screens_of(avatar).map(|(id, _)| *id))
            .into_iter()
            .for_each(|id| _ = self.remove(tx, id));
        self.review_screens(tx, links, avatar);
    }

    /// Makes an avatar's views those of its open screens, or drops them all if it has no connection.
    pub(super) fn review_screens(&mut self, tx: &mut Transactions, links: ActorLinks, avatar: EntityId) {
        let (now, is_connected) = (tx.now(), links.link_of(avatar).is_some());
        let open: Vec<_> = {
            let state = tx.state.borrow();
            let open = state.open_screens.of(avatar).filter(|_| is_connected);
            open.map(|(number, screen)| ((avatar, number), screen.name.clone())).collect()
        };
        let closed = self.screens_of(avatar).filter(|(id, view)| !open.contains(&(**id, view.name.clone())));
        for id in Vec::from_iter(closed.map(|(id, _)| *id)) {
            // One that has only been closed and opened again is replaced, so that it does not blink.
            let view = self.remove(tx, id).filter(|view| !open.iter().any(|(_, name)| *name == view.name));
            if let Some(view) = view {
                links.send(&mut tx.journal, avatar, ToClient::Screen(view.name.to_string(), None));
            }
        }
        for (id, name) in open {
            if let Entry::Vacant(place) = self.views.entry(id) {
                place.insert(View { name, ..View::default() });
                self.mark_stale(now, id);
            }
        }
    }

    /// Follows the opening or closing of one screen, or a change of its arguments.
    pub(super) fn screen_changed(&mut self, tx: &mut Transactions, links: ActorLinks, id: ViewId) {
        self.review_screens(tx, links, id.0);
        self.mark_stale(tx.now(), id);
    }

    /// Closes the screens that new content lacks, and has the rest drawn by it.
    pub(super) fn content_changed(&mut self, tx: &mut Transactions, seen: &Subscriptions) {
        tx.change(|state| {
            state.open_screens.close_undeclared(&mut state.undo, &state.entities.schema().screens)
        });
        self.review_drawn_signs(tx, seen);
        self.review_signs(tx, seen, seen.all_seen());
        self.mark_all_stale(tx.now());
    }

    pub(super) fn review_drawn_signs(&mut self, tx: &mut Transactions, seen: &Subscriptions) {
        let drawn =
            Vec::from_iter(self.views.keys().filter(|(_, number)| *number == SIGN).map(|(id, _)| *id));
        self.review_signs(tx, seen, drawn);
    }

    /// Starts or stops drawing these entities' signs.
    pub(super) fn review_signs(
        &mut self,
        tx: &mut Transactions,
        seen: &Subscriptions,
        entities: impl IntoIterator<Item = EntityId>,
    ) {
        if !(self.views.is_empty() && tx.vm().content.screens.is_empty()) {
            entities.into_iter().for_each(|id| self.review_sign(tx, id, seen.is_seen(id)));
        }
    }

    fn review_sign(&mut self, tx: &mut Transactions, entity: EntityId, is_seen: bool) {
        let (id, wanted) = ((entity, SIGN), {
            let state = tx.state.borrow();
            let name = state.looks.sign(&state.entities, entity);
            name.filter(|name| is_seen && state.schema().screens.contains(*name)).map(Rc::<str>::from)
        });
        if self.views.get(&id).map(|view| &view.name) == wanted.as_ref() {
            return;
        }
        self.remove(tx, id);
        if let Some(name) = wanted {
            self.views.insert(id, View { name, ..View::default() });
            self.mark_stale(tx.now(), id);
        }
    }

    pub(super) fn draw_next(&mut self, tx: &mut Transactions, links: ActorLinks) {
        if let Some(&(_, id)) = self.queue.first() {
            self.redraw(tx, links, id);
        }
    }

    /// Brings an avatar's stale screens up to date without waiting for their round.
    pub(super) fn draw_stale(&mut self, tx: &mut Transactions, links: ActorLinks, avatar: EntityId) {
        let stale = self.screens_of(avatar).filter(|(_, view)| view.is_stale).map(|(id, _)| *id);
        Vec::from_iter(stale).into_iter().for_each(|id| self.redraw(tx, links, id));
    }

    fn redraw(&mut self, tx: &mut Transactions, links: ActorLinks, id @ (owner, number): ViewId) {
        let (now, viewer) = (tx.now(), Some(owner).filter(|_| number != SIGN));
        let args = match viewer {
            Some(avatar) => links
                .link_of(avatar)
                .and_then(|_| Some(tx.state.borrow().open_screens.get(avatar, number)?.args.clone())),
            None => tx.state.borrow().entities.get(owner).map(|_| vec![Value::Entity(owner)]),
        };
        let declared = self.views.get(&id).and_then(|view| tx.vm().content.screens.get(&*view.name).cloned());
        let (Some(args), Some(declared), Some(view)) = (args, declared, self.views.get_mut(&id)) else {
            self.remove(tx, id);
            return;
        };

        tx.state.borrow().reads.begin();
        let subject = Subject { screen: &view.name, owner, viewer, args: &args };
        let drawing = run_draw(tx, &declared, &subject, mem::take(&mut view.memo));
        let reads = tx.state.borrow().reads.end();
        tx.watchers.watch(id, &view.reads, &reads);
        let due = reads.binary_search(&Read::Clock).is_ok().then(|| now + CLOCK_INTERVAL);
        (view.reads, view.drawn_at, view.is_stale) = (reads, Some(now), false);

        let Drawing { title, root, kept, memo } = drawing;
        let mut root = root.or_else(|| viewer.map(|_| Widget::default()));
        let (anchor, closable, old) = (declared.anchor, declared.closable, view.shown.take());
        let was_shown = old.is_some();
        let patches = old.zip(root.as_mut()).and_then(|(old, root)| {
            let patches = kept.restore(Arc::unwrap_or_clone(old.root), root);
            ((&old.title, old.anchor, old.closable) == (&title, anchor, closable)).then_some(patches)
        });
        view.shown = root.map(|root| Screen { title, anchor, closable, order: number, root: Arc::new(root) });
        view.memo = memo;
        let message = match patches {
            Some(patches) => {
                (!patches.is_empty()).then(|| ToClient::ScreenPatches(view.name.to_string(), patches))
            }
            None => (was_shown || view.shown.is_some())
                .then(|| ToClient::Screen(view.name.to_string(), view.shown.clone())),
        };
        match message {
            Some(message) if viewer.is_some() => links.send(&mut tx.journal, owner, message),
            Some(_) => tx.effects.clients.push(ClientEffect::OutwardChanged(owner)),
            None => {}
        }
        self.schedule(id, due);
    }
}

/// A client that stayed connected through a restart may have missed a screen's closing.
pub(super) fn repeat_closings(tx: &mut Transactions, links: ActorLinks, avatar: EntityId) {
    let state = tx.state.borrow();
    for name in state.schema().screens.iter().filter(|it| state.open_screens.number_of(avatar, it).is_none())
    {
        links.send(&mut tx.journal, avatar, ToClient::Screen(name.clone(), None));
    }
}

/// A mistake is logged as any script's is, and leaves a notice in the place of the screen.
fn run_draw(
    tx: &mut Transactions,
    declared: &ScreenDeclaration,
    subject: &Subject,
    memo: DrawMemo,
) -> Drawing {
    let drawn = tx.run(Handler::Draw(subject.owner, subject.screen), |runtime, lua| {
        draw(runtime, lua, declared, subject, memo)
    });
    drawn.unwrap_or_else(|failure| {
        let notice = match failure {
            Failure::Refused(reason) => reason,
            Failure::Fault(_) => {
                tr!("This cannot be shown, because of an error in the game's rules.").to_owned()
            }
        };
        Drawing {
            root: Some(Widget { kind: WidgetKind::Text(notice, None), ..Widget::default() }),
            ..Drawing::default()
        }
    })
}
