//! A body's visible fields, and who may see which.

use std::collections::BTreeMap;

use dee_cluster_protocol::message::{Audience, FieldUpdate};
use dee_model::ids::EntityId;
use dee_model::value::Value;

/// Who looks at a body. The default is anyone at all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Viewer<'a> {
    pub(crate) avatar: Option<EntityId>,
    pub(crate) team: Option<&'a str>,
}

/// Which of a body's restricted fields a viewer may see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clearance {
    owner: bool,
    team: bool,
}

impl Clearance {
    /// How many there are, which each one's [`index`](Self::index) is below.
    pub(crate) const COUNT: usize = 4;

    pub(crate) fn index(self) -> usize {
        usize::from(self.owner) + 2 * usize::from(self.team)
    }

    pub(crate) fn covers(self, audience: Audience) -> bool {
        match audience {
            Audience::All => true,
            Audience::Owner => self.owner,
            Audience::Team => self.team,
        }
    }

    /// The changed fields in an update that it covers.
    pub(crate) fn changes(self, update: &FieldUpdate) -> Vec<(String, Value)> {
        let covered = AUDIENCES.into_iter().zip(changes(update)).filter(|(it, _)| self.covers(*it));
        covered.flat_map(|(_, fields)| fields).cloned().collect()
    }
}

const AUDIENCES: [Audience; 3] = [Audience::All, Audience::Owner, Audience::Team];

fn changes(update: &FieldUpdate) -> [&[(String, Value)]; 3] {
    [&update.public, &update.private, &update.team_only]
}

#[derive(Debug, Default)]
pub(super) struct Fields {
    owner: Option<EntityId>,
    team: Option<String>,
    /// In the order of [`AUDIENCES`].
    sets: [BTreeMap<String, Value>; 3],
}

impl Fields {
    /// These are the fields of `entity`, which sees its own team fields even if it has no team.
    pub(super) fn clearance(&self, entity: EntityId, viewer: Viewer<'_>) -> Clearance {
        Clearance {
            owner: viewer.avatar.is_some() && viewer.avatar == self.owner,
            team: viewer.avatar == Some(entity)
                || viewer.team.is_some() && viewer.team == self.team.as_deref(),
        }
    }

    pub(super) fn visible(&self, clearance: Clearance) -> impl Iterator<Item = &BTreeMap<String, Value>> {
        AUDIENCES.into_iter().zip(&self.sets).filter(move |(it, _)| clearance.covers(*it)).map(|(_, set)| set)
    }

    /// Takes a change, and says whether viewers need all the fields again.
    pub(super) fn apply(&mut self, update: &FieldUpdate) -> bool {
        let whole = update.whole || self.owner != update.owner;
        self.owner = update.owner;
        if update.whole {
            (self.team, self.sets) = (update.team.clone(), Default::default());
        }
        for (kept, changes) in self.sets.iter_mut().zip(changes(update)) {
            for (name, value) in changes {
                match value {
                    Value::Nil => kept.remove(name),
                    _ => kept.insert(name.clone(), value.clone()),
                };
            }
        }
        for (audience, edit) in &update.edits {
            let mut sets = AUDIENCES.iter().zip(&mut self.sets);
            if let Some(value) =
                sets.find(|(it, _)| *it == audience).and_then(|(_, set)| set.get_mut(&edit.field))
            {
                edit.clone().apply(value);
            }
        }
        whole
    }
}
