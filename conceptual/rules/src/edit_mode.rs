//! The 3D client's edit mode: a designer places, moves and deletes things in the live world, and undoes that.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use dee_admin_protocol::accounts::AccountRole;
use dee_client_protocol::limits::MAX_SERVER_MESSAGE_BYTES;
use dee_client_protocol::message::{Act, ToClient};
use dee_cluster_protocol::record::Place;
use dee_compiler::Placement;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::space::{Vector, yaw_toward};
use dee_model::value::Value;

use crate::export::placed_pose;
use crate::refusal::PlayerRefusal;
use crate::runtime;
use crate::runtime::options::Options;
use crate::runtime::{Birth, options};
use crate::state::State;
use crate::transaction::{Handler, PlacementEffect, Transactions};

/// How many of a designer's edits can be undone.
const MAX_UNDOS: usize = 256;
/// An export travels as one message.
const MAX_EXPORT_BYTES: usize = MAX_SERVER_MESSAGE_BYTES / 2;
/// An export rounds positions by less than this.
const SAME_PLACE_M: f64 = 0.01;

/// Making one gives another, which undoes it.
enum Edit {
    /// With the entity that it brings back, if it undoes a deletion.
    Place(Box<Birth>, Option<EntityId>),
    Move(EntityId, Place),
    Delete(EntityId),
}

#[derive(Default)]
pub(crate) struct EditMode {
    /// What would undo each designer's edits, the latest last. It is lost in a restart.
    undos: BTreeMap<EntityId, VecDeque<Edit>>,
}

impl EditMode {
    /// Carries out an edit verb. An export is returned, for the designer's client.
    pub(crate) fn run(
        &mut self,
        tx: &mut Transactions,
        actor: EntityId,
        act: &Act,
    ) -> Result<Option<ToClient>, PlayerRefusal> {
        let (account, world) = tx.state.borrow().designer(actor)?;
        let mut args =
            Options::new(Value::record(act.args.clone()), "an edit", &["do", "type", "entity", "at", "yaw"])?;
        let yaw =
            args.take("yaw", |yaw, what| options::number(yaw, -360.0..=360.0, what))?.map(f64::to_radians);
        let at = args.take("at", options::vector)?.ok_or("Say where.");
        let place = at.map(|at| Place { yaw, ..runtime::exactly(world, at) });
        let entity = args.take("entity", options::entity)?.ok_or("Say which entity.");
        let entity_type = args.take("type", options::text)?.ok_or("Say which type.");
        let edit = match &*args.take("do", options::text)?.unwrap_or_default() {
            "begin" => return Ok(None),
            "export" => return export_message(tx, world).map(Some),
            "undo" => {
                let last = self.undos.get_mut(&actor).and_then(VecDeque::pop_back);
                return self
                    .make_edit(tx, actor, &account, last.ok_or("There is nothing to undo.")?)
                    .map(|_| None);
            }
            "place" => {
                Edit::Place(Birth::new(tx.state.borrow().placeable(&entity_type?)?, place?).into(), None)
            }
            "move" => Edit::Move(entity?, place?),
            "delete" => Edit::Delete(entity?),
            _ => return Err("An edit is begin, place, move, delete, undo or export.".into()),
        };
        let undo = self.make_edit(tx, actor, &account, edit)?;
        let undos = self.undos.entry(actor).or_default();
        undos.drain(..(undos.len() + 1).saturating_sub(MAX_UNDOS));
        undos.push_back(undo);
        Ok(None)
    }

    /// Makes an edit as one transaction, and returns what would undo it.
    fn make_edit(
        &mut self,
        tx: &mut Transactions,
        actor: EntityId,
        account: &str,
        edit: Edit,
    ) -> Result<Edit, PlayerRefusal> {
        let spot =
            |place: &Place| format!("{}, {}, {}", place.position.x, place.position.y, place.position.z);
        let (id, action, undo) = match edit {
            Edit::Place(birth, old) => {
                let action = format!("place it at {}", spot(&birth.place));
                let born =
                    tx.run(Handler::Other("a placing in edit mode"), |runtime, _| runtime.bear(*birth));
                let id = born.map_err(|failure| failure.to_string())?;
                old.into_iter().for_each(|old| self.replace_id(tx, old, id));
                (id, action, Edit::Delete(id))
            }
            Edit::Move(id, place) => {
                let before = tx.state.borrow().as_it_stands(id, Some(actor))?.place;
                tx.change(|state| {
                    state.set_down(id, Place { nearest_free: state.is_character(id), ..place })
                });
                (id, format!("move it to {}", spot(&place)), Edit::Move(id, before))
            }
            Edit::Delete(id) => {
                let birth = tx.state.borrow().as_it_stands(id, None)?;
                let destroyed = tx.run(Handler::Method(id, "on_destroy"), |runtime, _| runtime.dismantle(id));
                destroyed.map_err(|failure| failure.to_string())?;
                (id, "delete it".to_owned(), Edit::Place(birth.into(), Some(id)))
            }
        };
        let subject = tx.state.borrow().describe(id);
        tx.audit(account, &subject, &action);
        Ok(undo)
    }

    /// Lets an entity that an undo has made take the place of the one that was deleted.
    fn replace_id(&mut self, tx: &mut Transactions, old: EntityId, new: EntityId) {
        for edit in self.undos.values_mut().flatten() {
            match edit {
                Edit::Move(id, _) | Edit::Delete(id) if *id == old => *id = new,
                _ => {}
            }
        }
        tx.effects.placements.push(PlacementEffect::Replaced { old, new });
    }
}

fn export_message(tx: &Transactions, world: WorldId) -> Result<ToClient, PlayerRefusal> {
    let state = tx.state.borrow();
    let file = state.export_world(&state.schema.world_name(world), tx.vm())?;
    if file.text.len() > MAX_EXPORT_BYTES {
        return Err(format!(
            "The world comes to over {} MiB; export it from the console.",
            MAX_EXPORT_BYTES >> 20
        )
        .into());
    }
    let world = state.schema.world_name(world.declared());
    Ok(ToClient::Export { world, lua: file.text })
}

impl State {
    /// The account and the world of an avatar that may edit.
    fn designer(&self, actor: EntityId) -> Result<(String, WorldId), String> {
        let account =
            self.account_of(actor).filter(|name| self.account_view(name).role >= AccountRole::Designer);
        Ok((account.ok_or("Only a designer can edit the world.")?.to_owned(), self.world_of(actor)))
    }

    fn placeable(&self, name: &str) -> Result<TypeId, String> {
        let id = self.schema.type_named(name)?;
        let has_body = self.schema.blueprint(id).is_some_and(|blueprint| blueprint.declared.has_body());
        has_body
            .then_some(id)
            .ok_or_else(|| format!("The type {name:?} has no body, so it cannot stand anywhere."))
    }

    fn is_character(&self, id: EntityId) -> bool {
        let dynamic =
            self.blueprint(id).and_then(|blueprint| blueprint.declared.entity_type.dynamic.as_ref());
        dynamic.is_some_and(|dynamic| matches!(dynamic.kind, BodyKind::Character { .. }))
    }

    /// What would make an entity again. The only avatar that may be edited is `own`.
    fn as_it_stands(&self, id: EntityId, own: Option<EntityId>) -> Result<Birth, String> {
        let (Some(entity), Some(body), Some(blueprint)) = (self.get(id), self.body(id), self.blueprint(id))
        else {
            return Err("It is not there any more.".to_owned());
        };
        if !body.present || (entity.avatar && own != Some(id)) {
            return Err("A player, or something that is held, cannot be edited.".to_owned());
        }
        let pose = placed_pose(body);
        let yaw = Some(yaw_toward(pose.rotation * -Vector::z()));
        let written = |name: &str| Some((name.to_owned(), entity.written(name)?.at(self.now).into_owned()));
        Ok(Birth {
            name: entity.name.as_ref().map(Rc::clone),
            fields: blueprint.slots.iter().filter_map(|slot| written(&slot.name)).collect(),
            ..Birth::new(
                entity.entity_type,
                Place { yaw, ..runtime::exactly(self.world_of(id), pose.position) },
            )
        })
    }

    /// The entity that a line was exported from, if it still stands just there.
    pub(crate) fn original_of(&self, line: &Placement) -> Option<EntityId> {
        let world = self.world_named(&line.world).ok()?;
        let numbered = || {
            let id = EntityId(line.name.strip_prefix(&line.entity_type)?.trim_matches('_').parse().ok()?);
            self.get(id).filter(|entity| entity.name.is_none() && entity.home == world).map(|_| id)
        };
        let id = self.made_in(world, &line.name).or_else(numbered)?;
        let birth = self.as_it_stands(id, None).ok()?;
        let is_same = Ok(birth.entity_type) == self.schema.type_named(&line.entity_type)
            && birth.place.world == world
            && (birth.place.position - line.at?).norm() < SAME_PLACE_M;
        is_same.then_some(id)
    }
}
