//! What the rules do for players and creatures: their sessions, their verbs, and what their clients are sent.
//!
//! A verb arrives in [`Players::receive`], waits for its turn in the inbox, and goes through `act`, `perform` and
//! `answer`, in that order. Each numbered use takes effect once and in order.

mod account_review;
mod actors;
mod admission;
mod areas;
mod creatures;
mod dormancy;
mod inbox;
mod private_views;
mod screens;
mod sessions;
mod subscriptions;

use std::collections::BTreeSet;

use dee_client_protocol::message::{Act, Reply};
use dee_cluster_protocol::message::{ReachInfo, ToConceptual, ToGateway};
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::{EntityId, NodeId};
use dee_model::interface::PlayerRefusal;
use dee_model::interface::built_in;
use dee_model::time::Time;
use dee_model::tr;

use self::account_review::AccountReview;
use self::actors::ActorLinks;
use self::areas::AreaWatchers;
use self::creatures::Creatures;
use self::inbox::Inbox;
use self::private_views::PrivateViews;
use self::screens::Screens;
pub(crate) use self::sessions::Sessions;
use self::subscriptions::Subscriptions;
use crate::edit_mode::EditMode;
use crate::link::Link;
use crate::receipts::{ReceiptId, Receipts};
use crate::sign_in::{SignIn, SignInVerdict};
use crate::state::Schema;
use crate::transaction::{ClientEffect, PrivateTopic, ScatterEffect, Transactions};
use crate::verbs;
use crate::verbs::{VerbOutcome, VerbQueues, handling_entity, run_built_in};

#[derive(Default)]
pub(crate) struct Players {
    inbox: Inbox,
    sessions: Sessions,
    creatures: Creatures,
    waiting_verbs: VerbQueues,
    edit_mode: EditMode,
    accounts: AccountReview,
    subscriptions: Subscriptions,
    areas: AreaWatchers,
    private_views: PrivateViews,
    screens: Screens,
}

impl Players {
    pub(crate) fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    pub(crate) fn sessions_mut(&mut self) -> &mut Sessions {
        &mut self.sessions
    }

    fn links(&self) -> ActorLinks<'_> {
        ActorLinks::new(&self.sessions, &self.creatures)
    }

    pub(crate) fn add_gateway(&mut self, tx: &mut Transactions, node: NodeId, is_brain: bool) {
        self.subscriptions.add_gateway(node, is_brain);
        let catalog = tx.catalog();
        tx.journal.send(node, ToGateway::Catalog(catalog));
        if is_brain {
            self.creatures.add_brain_node(tx, node);
        }
    }

    pub(crate) fn link_down(&mut self, tx: &mut Transactions, peer: NodeId) {
        self.inbox.forget(peer);
        self.subscriptions.remove_gateway(peer);
        self.areas.remove_gateway(peer);
        self.creatures.remove_node(peer);
        self.sessions.lose_gateway(tx, peer);
        self.screens.review_drawn_signs(tx, &self.subscriptions);
    }

    /// Takes a message about a gateway's clients. One that may run a handler waits for its turn.
    pub(crate) fn receive(&mut self, tx: &mut Transactions, gateway: NodeId, message: ToConceptual) {
        match message {
            ToConceptual::Menu(connection, target, _) if self.inbox.is_crowded((gateway, connection)) => {
                tx.journal.reply(gateway, ToGateway::Menu(connection, target, Vec::new()))
            }
            ToConceptual::Connect(connection, ..)
            | ToConceptual::Disconnect { connection, .. }
            | ToConceptual::Act(connection, ..)
            | ToConceptual::Menu(connection, ..)
            | ToConceptual::Locale(connection, _)
            | ToConceptual::OutOfRange(connection, _) => self.inbox.push((gateway, connection), message),
            ToConceptual::ReachUpdated(connection, number, reach_info) => {
                self.update_reach((gateway, connection), number, reach_info)
            }
            ToConceptual::Locate(connection) => self
                .links()
                .actor_on((gateway, connection))
                .into_iter()
                .for_each(|actor| tx.report_position(actor)),
            ToConceptual::AckNotices(connection, number) => {
                self.sessions.acknowledge_notices(tx, (gateway, connection), number)
            }
            ToConceptual::Violation(connection, violation) => {
                if let Some(actor) = self.links().actor_on((gateway, connection)) {
                    account_review::penalise(tx, actor, violation);
                }
            }
            ToConceptual::Subscribe(entities) => {
                self.subscriptions.subscribe(gateway, &entities);
                self.screens.review_signs(tx, &self.subscriptions, entities);
            }
            ToConceptual::Unsubscribe(entities) => {
                self.subscriptions.unsubscribe(gateway, &entities);
                self.screens.review_signs(tx, &self.subscriptions, entities);
            }
            ToConceptual::WatchAreas(areas) => self.areas.watch(gateway, areas),
            ToConceptual::UnwatchAreas(areas) => self.areas.unwatch(gateway, &areas),
            other => unreachable!("{other:?} is not about clients"),
        }
    }

    pub(crate) fn has_messages(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// Handles one message of the client whose turn it is.
    pub(crate) fn serve_next(
        &mut self,
        tx: &mut Transactions,
        sign_in: &mut SignIn,
        receipts: &mut Receipts,
    ) {
        let Some((link, message)) = self.inbox.pop() else { return };
        match (message, self.links().actor_on(link)) {
            (ToConceptual::Connect(connection, hello, origin), _)
                if origin.jumped_queue && !self.sessions.is_in_world(tx, &hello) =>
            {
                tx.journal.reply(link.0, ToGateway::NotResuming(connection))
            }
            (ToConceptual::Connect(_, hello, origin), _) => {
                if let Some(verdict) = sign_in.connect(tx, link, hello, origin) {
                    self.admit(tx, verdict);
                }
            }
            (ToConceptual::Disconnect { quit, .. }, _) => {
                sign_in.forget(|other| other == link);
                self.sessions.disconnect(tx, link, quit);
            }
            (_, None) => {}
            (ToConceptual::Act(_, act, reach_info), Some(actor)) => {
                self.act(tx, receipts, (link, actor), act, reach_info)
            }
            (ToConceptual::Locale(_, tag), Some(avatar)) => sessions::set_locale(tx, avatar, Some(&tag)),
            (ToConceptual::Menu(_, target, mut reach_info), Some(actor)) => {
                self.count_screens_as_seen(tx, actor, &mut reach_info);
                let entries = verbs::menu(tx, actor, target, &reach_info);
                tx.journal.reply(link.0, ToGateway::Menu(link.1, target, entries));
            }
            (ToConceptual::OutOfRange(_, target), Some(actor)) => {
                if tx.state.borrow().timed_actions.get(actor).is_some_and(|it| it.target == target) {
                    verbs::timed::interrupt(tx, actor);
                }
            }
            (other, _) => unreachable!("{other:?} is not queued"),
        }
    }

    /// Lets in or turns away a connection whose credential has been checked.
    pub(crate) fn admit(&mut self, tx: &mut Transactions, verdict: SignInVerdict) {
        admission::admit(tx, &mut self.sessions, &mut self.accounts, verdict);
    }

    fn act(
        &mut self,
        tx: &mut Transactions,
        receipts: &mut Receipts,
        (link, actor): (Link, EntityId),
        act: Act,
        reach_info: ReachInfo,
    ) {
        if let Some(reply) = self.sessions.earlier_reply(actor, act.number) {
            tx.journal.reply(link.0, ToGateway::Reply(link.1, reply));
        } else if self.waiting_verbs.first(actor).is_some() || awaited_by(tx, actor, &act).is_some() {
            self.waiting_verbs.push(actor, act, reach_info, tx.now());
        } else {
            self.perform(tx, receipts, actor, act, reach_info);
        }
    }

    /// Runs a verb and answers it. One that has been run before under its idempotency key is only answered.
    fn perform(
        &mut self,
        tx: &mut Transactions,
        receipts: &mut Receipts,
        actor: EntityId,
        mut act: Act,
        mut reach_info: ReachInfo,
    ) {
        self.count_screens_as_seen(tx, actor, &mut reach_info);
        let (link, number) = (self.links().link_of(actor), act.number);
        let receipt = IdempotencyKey::take_from(&mut act.args).and_then(|key| {
            Some(ReceiptId::new(tx.state.borrow().entities.account_of(actor)?.to_owned(), key))
        });
        let earlier = receipt.as_ref().and_then(|receipt| receipts.verb_outcome(receipt));
        let outcome = earlier.unwrap_or_else(|| {
            let outcome = self.run_verb(tx, actor, act, &reach_info);
            if let Some(receipt) = &receipt {
                receipts.keep_verb_outcome(receipt, outcome.clone(), tx.now(), tx.journal.changes());
            }
            outcome
        });
        self.answer(tx, actor, link, Reply { number, refusal: outcome.err().map(|refusal| refusal.0) });
    }

    /// What an actor's screens offer counts as shown to it, although its gateway has not seen it.
    fn count_screens_as_seen(&mut self, tx: &mut Transactions, actor: EntityId, reach_info: &mut ReachInfo) {
        if !reach_info.unseen.is_empty() {
            self.draw_stale(tx, actor);
            let offered = self.screens.offers(actor);
            reach_info.unseen.retain(|id| !offered.contains(id));
        }
    }

    fn run_verb(
        &mut self,
        tx: &mut Transactions,
        actor: EntityId,
        act: Act,
        reach_info: &ReachInfo,
    ) -> Result<(), PlayerRefusal> {
        match verbs::run(tx, actor, act, reach_info)? {
            VerbOutcome::Done => Ok(()),
            VerbOutcome::NotInClass(act) if act.verb == built_in::EDIT => {
                if let Some(export) = self.edit_mode.run(tx, actor, &act)? {
                    self.links().send(&mut tx.journal, actor, export);
                }
                Ok(())
            }
            VerbOutcome::NotInClass(act) => {
                if !act.verb.starts_with('$') {
                    self.accounts.unknown_verb(tx, actor);
                }
                run_built_in(tx, actor, &act)
            }
        }
    }

    /// Stores a reply with the verb's effects. The journal sends it once that commit is durable.
    fn answer(&mut self, tx: &mut Transactions, actor: EntityId, link: Option<Link>, reply: Reply) {
        // A client that has the reply also has the lines, the windows and the holdings that the verb gave it.
        self.apply_effects(tx);
        self.draw_stale(tx, actor);
        self.publish_private_views(tx);
        self.sessions.keep_reply(&mut tx.journal, actor, &reply);
        if let Some((gateway, connection)) = link {
            tx.journal.reply(gateway, ToGateway::Reply(connection, reply));
        }
    }

    /// Takes the gateway's latest measurement for a verb, if that has yet to run.
    fn update_reach(&mut self, link: Link, number: u64, latest: ReachInfo) {
        let actor = self.links().actor_on(link);
        if let Some(reach_info) =
            self.inbox.reach_info(link, number).or_else(|| self.waiting_verbs.reach_info(actor?, number))
        {
            *reach_info = latest;
        }
    }

    /// When a verb that waits for a zone's answer must next be looked at.
    pub(crate) fn next_waiting_verb(&self, tx: &Transactions) -> Option<Time> {
        self.waiting_verbs.has_ready().then(|| tx.now()).or(self.waiting_verbs.next_deadline())
    }

    /// An actor whose waiting verb may now be able to run on this entity. [`Self::resume_verb`] must follow.
    pub(crate) fn take_waiting_actor(&mut self, entity: EntityId) -> Option<EntityId> {
        self.waiting_verbs.take_ready_for(entity)
    }

    pub(crate) fn resume_next_verb(&mut self, tx: &mut Transactions, receipts: &mut Receipts) {
        if let Some(actor) = self.waiting_verbs.take_ready(tx.now()) {
            self.resume_verb(tx, receipts, actor);
        }
    }

    /// Runs an actor's first waiting verb if its entity has had its answers, or refuses it if it has waited too long.
    pub(crate) fn resume_verb(&mut self, tx: &mut Transactions, receipts: &mut Receipts, actor: EntityId) {
        let (now, awaited) =
            (tx.now(), self.waiting_verbs.first(actor).and_then(|act| awaited_by(tx, actor, act)));
        if let Some(entity) = awaited.filter(|_| !self.waiting_verbs.has_timed_out(actor, now)) {
            return self.waiting_verbs.block(actor, entity);
        }
        let Some((act, reach_info)) = self.waiting_verbs.pop(actor, now) else { return };
        if awaited.is_some() {
            let reply = Reply { number: act.number, refusal: Some(tr!("It is busy.").to_owned()) };
            self.answer(tx, actor, self.links().link_of(actor), reply);
        } else {
            self.perform(tx, receipts, actor, act, reach_info);
        }
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        self.sessions.apply_effects(tx);
        while let Some(effect) = tx.effects.clients.pop() {
            match effect {
                ClientEffect::FieldChanged(id, field) => {
                    self.subscriptions.changed(id, field.as_ref());
                    self.private_views.field_changed(&tx.state.borrow(), id);
                }
                ClientEffect::FieldEdited(id, edit) => {
                    self.subscriptions.edited(id, &edit);
                    self.private_views.field_changed(&tx.state.borrow(), id);
                }
                ClientEffect::TeamChanged(id) => {
                    self.subscriptions.changed(id, None);
                    self.private_views.holder_changed(&tx.state.borrow(), id);
                    self.private_views.mark(PrivateTopic::Team(id));
                }
                ClientEffect::ScreenChanged(avatar, number) => {
                    let links = ActorLinks::new(&self.sessions, &self.creatures);
                    self.screens.screen_changed(tx, links, (avatar, number));
                }
                ClientEffect::OutwardChanged(id) => {
                    self.subscriptions.outward_changed(id);
                    self.screens.review_signs(tx, &self.subscriptions, [id]);
                }
                ClientEffect::NameHidden => {
                    self.subscriptions.refresh(|_| true);
                    self.screens.mark_all_stale(tx.now());
                }
                ClientEffect::HolderChanged(id) => self.private_views.holder_changed(&tx.state.borrow(), id),
                ClientEffect::Private(topic) => self.private_views.mark(topic),
                ClientEffect::PresenceChanged(id) => {
                    self.creatures.review(tx, id);
                    self.follow_avatar(tx, id);
                }
                ClientEffect::Wandered(id) => {
                    self.creatures.follow_creature(&tx.state.borrow(), id);
                    self.follow_avatar(tx, id);
                }
                ClientEffect::PatchChanged(world, patch) => self.areas.patch_changed(world, patch),
                ClientEffect::WorldLookChanged(world) => self.areas.look_changed(world),
                ClientEffect::Answered(id) => self.waiting_verbs.release(id),
                ClientEffect::Connected(avatar) => {
                    self.private_views.send_all(&tx.state.borrow(), avatar);
                    self.screens.connected(tx, ActorLinks::new(&self.sessions, &self.creatures), avatar);
                }
                ClientEffect::Resumed(avatar) => {
                    self.private_views.mark(PrivateTopic::Camera(avatar));
                    self.private_views.mark(PrivateTopic::Team(avatar));
                    screens::repeat_closings(tx, self.links(), avatar);
                }
                ClientEffect::SessionReset(avatar) => {
                    self.waiting_verbs.forget(avatar);
                    self.screens.review_screens(tx, ActorLinks::new(&self.sessions, &self.creatures), avatar);
                }
                ClientEffect::ContentChanged(old) => {
                    self.announce_content(tx, &old);
                    self.creatures.announce_brains(tx, &old);
                    self.screens.content_changed(tx, &self.subscriptions);
                }
            }
        }
        self.screens.follow_changes(tx);
    }

    pub(crate) fn next_redraw(&self) -> Option<Time> {
        self.screens.next_due()
    }

    pub(crate) fn draw_next(&mut self, tx: &mut Transactions) {
        self.screens.draw_next(tx, ActorLinks::new(&self.sessions, &self.creatures));
    }

    fn draw_stale(&mut self, tx: &mut Transactions, avatar: EntityId) {
        self.screens.draw_stale(tx, ActorLinks::new(&self.sessions, &self.creatures), avatar);
    }

    /// Wakes the creatures near an entity and has things scattered around it, if it is an avatar that is online.
    fn follow_avatar(&mut self, tx: &mut Transactions, id: EntityId) {
        let state = tx.state.borrow();
        self.creatures.follow_avatar(&state, id);
        if state.entities.is_online(id) {
            tx.effects.scatters.push(ScatterEffect::AvatarMoved(id));
        }
    }

    pub(crate) fn next_dormancy_review(&self) -> Option<Time> {
        self.creatures.next_deadline()
    }

    pub(crate) fn review_next_creature(&mut self, tx: &Transactions) {
        self.creatures.review_next_due(&tx.state.borrow());
    }

    fn announce_content(&mut self, tx: &mut Transactions, old: &Schema) {
        let new = &*tx.state.borrow().schema().clone();
        let start_hour = |schema: &Schema, id| schema.catalog.worlds.get(&id).map(|world| world.start_hour);
        self.areas.refresh_looks(|world| start_hour(old, world) != start_hour(new, world));
        for gateway in self.subscriptions.gateways() {
            tx.journal.send(gateway, ToGateway::Catalog(new.catalog.clone()));
        }
        let shown = |schema: &Schema, id| -> Option<Vec<_>> {
            Some(
                schema
                    .blueprint(id)?
                    .slots
                    .iter()
                    .map(|it| (it.name.clone(), it.field.see, it.default.clone()))
                    .collect(),
            )
        };
        let redrawn: BTreeSet<_> =
            new.type_ids.values().filter(|id| shown(old, **id) != shown(new, **id)).collect();
        if !redrawn.is_empty() {
            let state = tx.state.borrow();
            self.subscriptions
                .refresh(|id| state.entities.type_of(id).is_some_and(|it| redrawn.contains(&it)));
            self.private_views
                .refresh(|id| state.entities.type_of(id).is_some_and(|it| redrawn.contains(&it)));
        }
    }

    /// Makes connections follow what transactions have done to their accounts: bans, kicks, mutes and trust.
    pub(crate) fn review_accounts(&mut self, tx: &mut Transactions) {
        self.accounts.review(tx, &mut self.sessions);
    }

    pub(crate) fn next_trust_review(&self) -> Option<Time> {
        self.accounts.next_trust_review()
    }

    /// Whether [`Self::review_accounts`] or [`Self::publish`] has anything to do.
    pub(crate) fn has_work(&self, tx: &Transactions) -> bool {
        account_review::is_needed(tx)
            || self.creatures.has_work()
            || self.subscriptions.has_pending()
            || self.areas.has_pending()
            || self.private_views.has_pending()
    }

    /// Tells gateways and brain nodes what the transactions so far have changed.
    pub(crate) fn publish(&mut self, tx: &mut Transactions) {
        for creature in self.creatures.assign_all(tx, &mut self.waiting_verbs) {
            self.private_views.send_all(&tx.state.borrow(), creature);
        }
        self.areas.publish(&tx.state.borrow(), &mut tx.journal);
        self.subscriptions.publish(&tx.state.borrow(), |id| self.screens.sign(id), &mut tx.journal);
        self.publish_private_views(tx);
    }

    fn publish_private_views(&mut self, tx: &mut Transactions) {
        let links = ActorLinks::new(&self.sessions, &self.creatures);
        self.private_views.publish(&tx.state.borrow(), &mut tx.journal, links);
    }
}

/// The entity that a verb must wait for, if it must.
fn awaited_by(tx: &Transactions, actor: EntityId, act: &Act) -> Option<EntityId> {
    let state = tx.state.borrow();
    handling_entity(&state, actor, act).filter(|entity| state.requests.awaits_answer(*entity))
}
