//! Which verbs with keys are not on offer. The rules are asked again only after something has happened.

use std::time::Duration;

use dee_client_protocol::message::MenuEntry;
use dee_model::ids::EntityId;
use dee_model::interface::Verb;
use dee_model::time::Time;
use dee_replica::Replica;

/// The least time between asking.
const ASK_EVERY: Duration = Duration::from_secs(1);
/// The most entities that are asked about, since a gateway limits how many menus a client asks for.
const MAX_ASKED: usize = 6;

#[derive(Default)]
pub(super) struct Offers {
    /// For each entity that was asked about, the names of the verbs that it refuses.
    refused: Vec<(EntityId, Vec<String>)>,
    asked: Option<Duration>,
    /// Of the avatar, and of what its player alone is told, when the rules were asked.
    revisions: Option<(u64, u64)>,
}

impl Offers {
    pub(super) fn invalidate(&mut self) {
        self.revisions = None;
    }

    pub(super) fn handle_event(&mut self, target: EntityId, entries: &[MenuEntry]) {
        if let Some((_, refused)) = self.refused.iter_mut().find(|(id, _)| *id == target) {
            *refused = entries.iter().filter(|it| it.refusal.is_some()).map(|it| it.verb.clone()).collect();
        }
    }

    /// `entities` gives those to ask about, if it is time to ask.
    pub(super) fn refresh(
        &mut self,
        replica: &mut Replica,
        (now, clock): (Time, Duration),
        entities: impl FnOnce(&Replica) -> Vec<EntityId>,
    ) {
        let Some((id, avatar)) = replica.avatar().and_then(|id| Some((id, replica.entity(id)?))) else {
            return;
        };
        let time = replica.cluster_time(now);
        let is_asked = |of: &EntityId| *of == id || self.refused.iter().any(|(asked, _)| asked == of);
        if replica.personal().cooldowns.iter().any(|((of, _), (_, ends))| *ends > time && is_asked(of)) {
            // Nothing else would tell that it is on offer again.
            self.invalidate();
        }
        let revisions = Some((avatar.revision, replica.personal().revision));
        if revisions == self.revisions || self.asked.is_some_and(|asked| clock < asked + ASK_EVERY) {
            return;
        }
        let (entities, before) = (entities(replica), std::mem::take(&mut self.refused));
        for id in entities.into_iter().take(MAX_ASKED) {
            (self.revisions, self.asked) = (revisions, Some(clock));
            replica.ask_menu(id);
            self.refused.push(before.iter().find(|(old, _)| *old == id).cloned().unwrap_or((id, Vec::new())));
        }
    }

    /// Whether a verb is on offer, as far as is known.
    pub(super) fn has(&self, target: EntityId, verb: &Verb) -> bool {
        !self.refused.iter().any(|(id, refused)| *id == target && refused.contains(&verb.name))
    }
}
