//! The 3D client's edit mode: a designer places, moves and deletes things in the live world, sculpts its land, and
//! undoes that.

mod sculpting;

use std::collections::{BTreeMap, VecDeque};

use dee_admin_protocol::accounts::AccountRole;
use dee_client_protocol::limits::MAX_SERVER_MESSAGE_BYTES;
use dee_client_protocol::message::{Act, ToClient};
use dee_cluster_protocol::record::Place;
use dee_model::catalog::BodyKind;
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::interface::PlayerRefusal;
use dee_model::terrain::PatchEdits;
use dee_model::tr;
use dee_model::value::Value;

use self::sculpting::SculptUndo;
use crate::export::{current_definition, export_world};
use crate::runtime::options::Options;
use crate::runtime::{options, sculpted, take_brush, take_pose_keys};
use crate::state::{EntitySpec, State, exact_place};
use crate::transaction::{Handler, PlacementEffect, Transactions};

/// How many of a designer's edits can be undone.
const MAX_UNDOS: usize = 256;
/// How many patches of land a designer's undos may keep. Past it the oldest are dropped.
const MAX_UNDO_PATCHES: usize = 2048;
const KEYS: &[&str] =
    &["do", "type", "entity", "at", "yaw", "pitch", "roll", "on_ground", "radius", "raise", "level", "paint"];
/// An export travels as one message.
const MAX_EXPORT_BYTES: usize = MAX_SERVER_MESSAGE_BYTES / 2;

/// Applying an edit returns its inverse.
enum Edit {
    /// With the entity that it brings back, if it undoes a deletion.
    Place(Box<EntitySpec>, Option<EntityId>),
    Move(EntityId, Place),
    Delete(EntityId),
    /// With how the audit log describes it.
    Sculpt(WorldId, PatchEdits, String),
    Unsculpt(SculptUndo),
}

impl Edit {
    fn patch_count(&self) -> usize {
        if let Self::Unsculpt(undo) = self { undo.patch_count() } else { 0 }
    }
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
        let (account, world) = designer(&tx.state.borrow(), actor)?;
        let mut args = Options::new(Value::record(act.args.clone()), "an edit", KEYS)?;
        let entity = args.take("entity", options::entity)?.ok_or(tr!("Say which entity."));
        let entity_type = args.take("type", options::text)?.ok_or(tr!("Say which type."));
        let edit = match &*args.take("do", options::text)?.unwrap_or_default() {
            "begin" => return Ok(None),
            "export" => return export_message(tx, world).map(Some),
            "undo" => {
                let last = self.undos.get_mut(&actor).and_then(VecDeque::pop_back);
                return self
                    .make_edit(tx, actor, &account, last.ok_or(tr!("There is nothing to undo."))?)
                    .map(|_| None);
            }
            "place" => Edit::Place(
                EntitySpec::new(placeable(&tx.state.borrow(), &entity_type?)?, take_place(&mut args, world)?)
                    .into(),
                None,
            ),
            "move" => Edit::Move(entity?, take_place(&mut args, world)?),
            "delete" => Edit::Delete(entity?),
            "sculpt" => {
                let brush = take_brush(&tx.state.borrow(), world, &mut args)?;
                let action = format!("sculpt it within {} m of {}, {}", brush.radius, brush.x, brush.z);
                Edit::Sculpt(world, sculpted(&tx.state.borrow(), world, &brush), action)
            }
            _ => return Err(tr!("An edit is begin, place, move, delete, sculpt, undo or export.").into()),
        };
        let undo = self.make_edit(tx, actor, &account, edit)?;
        let undos = self.undos.entry(actor).or_default();
        undos.drain(..(undos.len() + 1).saturating_sub(MAX_UNDOS));
        undos.push_back(undo);
        while undos.iter().map(Edit::patch_count).sum::<usize>() > MAX_UNDO_PATCHES {
            undos.pop_front();
        }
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
            Edit::Sculpt(world, edits, action) => return sculpt(tx, account, world, &edits, &action),
            Edit::Unsculpt(undo) => {
                let edits = undo.edits(&tx.state.borrow());
                return sculpt(tx, account, undo.world(), &edits, "undo a sculpt");
            }
            Edit::Place(spec, old) => {
                let action = format!("place it at {}", spot(&spec.place));
                let born = tx.run(Handler::Other("a placing in edit mode"), |runtime, _| {
                    runtime.lifecycle.spawn(*spec)
                });
                let id = born.map_err(|failure| failure.to_string())?;
                old.into_iter().for_each(|old| self.replace_id(tx, old, id));
                (id, action, Edit::Delete(id))
            }
            Edit::Move(id, place) => {
                let before = current_definition(&tx.state.borrow(), id, Some(actor))?.place;
                // The client only turns things, so scenery keeps the tilt that its line has given it.
                let keeps_tilt =
                    tx.state.borrow().entities.stays_in_place(id) && place.pitch.or(place.roll).is_none();
                let place = if keeps_tilt {
                    Place { pitch: before.pitch, roll: before.roll, ..place }
                } else {
                    place
                };
                let before = Place { pitch: before.pitch.or(Some(0.0)), ..before };
                tx.change(|state| {
                    state.teleport(id, Place { nearest_free: is_character(state, id), ..place })
                });
                (id, format!("move it to {}", spot(&place)), Edit::Move(id, before))
            }
            Edit::Delete(id) => {
                let spec = current_definition(&tx.state.borrow(), id, None)?;
                let destroyed = tx.run(Handler::Method(id, "on_destroy"), |runtime, _| {
                    runtime.lifecycle.destroy_sparing_contents(id)
                });
                destroyed.map_err(|failure| failure.to_string())?;
                (id, "delete it".to_owned(), Edit::Place(spec.into(), Some(id)))
            }
        };
        let subject = tx.state.borrow().entities.describe(id);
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

fn take_place(args: &mut Options, world: WorldId) -> Result<Place, PlayerRefusal> {
    let at = args.take("at", options::vector)?.ok_or(tr!("Say where."))?;
    Ok(take_pose_keys(args, exact_place(world, at))?)
}

fn sculpt(
    tx: &mut Transactions,
    account: &str,
    world: WorldId,
    edits: &PatchEdits,
    action: &str,
) -> Result<Edit, PlayerRefusal> {
    tx.state.borrow().world_settings(world)?;
    let undo = tx.change(|state| SculptUndo::apply(state, world, edits));
    let subject = format!("the land of {}", tx.state.borrow().schema().world_name(world));
    tx.audit(account, &subject, action);
    Ok(Edit::Unsculpt(undo))
}

fn export_message(tx: &Transactions, world: WorldId) -> Result<ToClient, PlayerRefusal> {
    let state = tx.state.borrow();
    let file = export_world(&state, &state.schema().world_name(world), tx.vm())?;
    if file.text.len() > MAX_EXPORT_BYTES {
        return Err(PlayerRefusal(tr!(
            "The world comes to over {n} MiB; export it from the console.",
            n = MAX_EXPORT_BYTES >> 20
        )));
    }
    let world = state.schema().world_name(world.declared());
    Ok(ToClient::Export { world, lua: file.text })
}

/// The account and the world of an avatar that may edit.
fn designer(state: &State, actor: EntityId) -> Result<(String, WorldId), PlayerRefusal> {
    let account = state
        .entities
        .account_of(actor)
        .filter(|name| state.accounts().summary(name).role >= AccountRole::Designer);
    Ok((
        account.ok_or(tr!("Only a designer can edit the world."))?.to_owned(),
        state.locations.world_of(actor),
    ))
}

fn placeable(state: &State, name: &str) -> Result<TypeId, PlayerRefusal> {
    let id = state.schema().type_named(name)?;
    let has_body = state.schema().blueprint(id).is_some_and(|blueprint| blueprint.declared.has_body());
    has_body.then_some(id).ok_or_else(|| {
        PlayerRefusal(tr!("The type \"{name}\" has no body, so it cannot stand anywhere.", name = name))
    })
}

fn is_character(state: &State, id: EntityId) -> bool {
    state.entities.dynamic(id).is_some_and(|dynamic| matches!(dynamic.kind, BodyKind::Character { .. }))
}
