//! The verbs that things advertise, and what each is worth to a creature with these needs.

use std::collections::BTreeMap;

use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::interface::{Range, Verb};

use crate::senses::Senses;

/// A verb that is advertised to a creature.
pub(crate) struct Offer<'a> {
    pub(crate) entity: EntityId,
    pub(crate) of: &'a EntityType,
    pub(crate) verb: &'a Verb,
    pub(crate) distance_m: f64,
}

/// What a creature wants.
pub(crate) struct UtilityWeights {
    /// How urgent each need is. One that is left out counts for nothing.
    pub(crate) needs: BTreeMap<String, f64>,
    /// How much it cares for each. One that is left out counts once.
    pub(crate) likes: BTreeMap<String, f64>,
    /// The distance at which a score halves.
    pub(crate) falloff_m: f64,
}

impl UtilityWeights {
    pub(crate) fn score(&self, offer: &Offer<'_>) -> f64 {
        let worth = |(need, amount): &(String, f64)| {
            amount * self.needs.get(need).unwrap_or(&0.0) * self.likes.get(need).unwrap_or(&1.0)
        };
        offer.verb.offers.iter().map(worth).sum::<f64>() / (1.0 + offer.distance_m / self.falloff_m)
    }
}

/// Its own offers, those of what it holds, and those within so many metres, nearest first.
pub(crate) fn offers(senses: &dyn Senses, metres: f64) -> Vec<Offer<'_>> {
    let mut offers = Vec::new();
    let mut add = |entity, entity_type, distance_m, reaches: fn(Range) -> bool| {
        let Some(of) = senses.catalog().types.get(&entity_type) else { return };
        let verbs = advertised(of).filter(|verb| reaches(verb.range));
        offers.extend(verbs.map(|verb| Offer { entity, of, verb, distance_m }));
    };
    if let Some(me) = senses.seen(senses.me()) {
        add(me.entity, me.entity_type, 0.0, |range| range == Range::Own);
    }
    for held in senses.personal().held.values() {
        add(held.entity, held.entity_type, 0.0, |range| matches!(range, Range::Holder | Range::Any));
    }
    for (seen, distance_m) in senses.nearby(metres, &mut |seen| advertised(seen.of).next().is_some()) {
        add(seen.entity, seen.entity_type, distance_m, |range| {
            matches!(range, Range::Within(_) | Range::Any)
        });
    }
    offers
}

fn advertised(of: &EntityType) -> impl Iterator<Item = &Verb> {
    of.verbs.iter().filter(|verb| !verb.offers.is_empty())
}
