//! Edit mode: a designer flies about, and places, moves, turns and deletes things in the live world, and sculpts its land.
//!
//! The server decides every edit, keeps what undoes it, and writes the export.

mod brush;
mod command;
mod export;
mod palette;
mod placement;

use dee_client_protocol::message::Reply;
use dee_model::ids::EntityId;
use dee_model::interface::built_in;
use dee_model::space::{Pose, Vector};
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::{Event, Replica};
use glam::{Vec2, Vec3};

pub use self::brush::Brush;
use self::brush::BrushSize;
pub use self::command::EditCommand;
pub use self::export::Export;
pub use self::palette::Palette;
use self::placement::{Placement, SNAPS};
use crate::camera::{Camera, floor_under};
use crate::frame::{Body, Frame};
use crate::highlight::PREVIEW;
use crate::input::{Action, Input};
use crate::transform::widen;

const FLIGHT_M_PER_S: f32 = 12.0;
const LOWEST_FLIGHT_M: f64 = 0.3;
/// How far away things can be picked and put.
const REACH_M: f64 = 300.0;

/// Where a ray meets the world.
#[derive(Clone, Copy)]
struct Hit {
    point: Vector,
    normal: Vector,
    body: Option<Body>,
}

#[derive(Default)]
pub struct Editor {
    /// The number of the request to begin, until it is answered.
    beginning: Option<u64>,
    is_editing: bool,
    /// Whether the designer has asked for an export that has yet to come. No other is saved.
    is_exporting: bool,
    export: Option<Export>,
    /// Whether the next click brings the avatar.
    is_bringing: bool,
    held: Option<Placement>,
    brush: Option<Brush>,
    brush_size: BrushSize,
    /// Where on the land the brush was last pointed. It stays there, since a finger points only while it taps.
    brush_at: Option<Vector>,
    /// An index into `SNAPS`.
    snap: usize,
    under_cursor: Option<Hit>,
    /// The outcome of the last export.
    notice: String,
}

fn send_edit(replica: &mut Replica, what: &str, args: Vec<(&str, Value)>) -> u64 {
    let args = args.into_iter().chain([("do", what.into())]).map(|(name, value)| (name.to_owned(), value));
    replica.act(replica.avatar().unwrap_or_default(), built_in::EDIT, args.collect())
}

impl Editor {
    /// Follows the server's answers, and flies the camera. It comes before the camera is placed.
    pub fn fly(&mut self, frame: &Frame, input: &Input, camera: &mut Camera) {
        for event in &frame.events {
            match event {
                Event::Reply(Reply { number, refusal }) if self.beginning == Some(*number) => {
                    (self.beginning, self.is_editing) = (None, refusal.is_none());
                }
                Event::Export(world, lua) if std::mem::take(&mut self.is_exporting) => {
                    self.export = Some(Export::new(world, lua));
                }
                _ => {}
            }
        }
        let from = self.is_editing.then(|| camera.flying().unwrap_or(camera.eye(frame)));
        camera.set_flying(from.map(|from| flown(from, frame, input, camera)));
    }

    /// Carries out this frame's keys and clicks. It comes after the camera is placed.
    pub fn update(&mut self, replica: &mut Replica, frame: &Frame, input: &Input, camera: &Camera) {
        if input.actions().pressed(Action::Edit) {
            self.command(EditCommand::Toggle, replica, frame);
        }
        if !self.is_editing {
            return;
        }
        let cursor = input.aim().at.filter(|_| !input.focus().hovering);
        self.under_cursor = cursor.and_then(|at| self.hit(at, frame, camera));
        self.brush_at = self.under_cursor.map(|hit| hit.point).or(self.brush_at);
        for (key, is_modified) in input.pressed_keys() {
            if let Some(command) = EditCommand::of_key(key, is_modified) {
                self.command(command, replica, frame);
            }
        }
        if let Some(hit) = input.gestures().clicks.last().and_then(|&at| self.hit(at, frame, camera)) {
            self.click(hit, replica, frame);
        }
    }

    pub fn command(&mut self, command: EditCommand, replica: &mut Replica, frame: &Frame) {
        let (_, step_degrees) = SNAPS[self.snap];
        match command {
            EditCommand::Toggle if self.is_editing => self.stop(),
            EditCommand::Toggle => self.beginning = Some(send_edit(replica, "begin", Vec::new())),
            _ if !self.is_editing => {}
            EditCommand::Choose(entity_type) => {
                let yaw_degrees = self.held.map_or(0.0, |held| held.yaw_degrees);
                self.let_go();
                self.held = Some(Placement { entity_type, entity: None, yaw_degrees });
            }
            EditCommand::Sculpt(brush) if frame.land.is_some() => {
                self.let_go();
                self.brush = Some(brush);
            }
            EditCommand::Sculpt(_) => tr!("This world has no terrain.").clone_into(&mut self.notice),
            EditCommand::NextPaint => {
                let materials = frame.land.as_ref().map_or(1, |land| land.terrain().materials.len().max(1));
                let next = if let Some(Brush::Paint(index)) = self.brush { index + 1 } else { 0 };
                self.command(EditCommand::Sculpt(Brush::Paint(next % materials)), replica, frame);
            }
            EditCommand::LargerBrush => self.brush_size.step(1),
            EditCommand::SmallerBrush => self.brush_size.step(-1),
            EditCommand::TurnRight => self.held.iter_mut().for_each(|held| held.turn(-step_degrees)),
            EditCommand::TurnLeft => self.held.iter_mut().for_each(|held| held.turn(step_degrees)),
            EditCommand::Copy => {
                let pointed = self.under_cursor.and_then(|hit| hit.body).as_ref().map(Placement::take);
                self.held = pointed.or(self.held).map(|original| Placement { entity: None, ..original });
            }
            EditCommand::Delete => {
                let Some(entity) = self.target() else { return };
                self.held = None;
                send_edit(replica, "delete", vec![("entity", Value::Entity(entity))]);
            }
            EditCommand::LetGo => self.let_go(),
            EditCommand::Bring => match self.under_cursor {
                Some(hit) => self.bring(hit.point, replica, frame),
                None => self.is_bringing = true,
            },
            EditCommand::Undo => _ = send_edit(replica, "undo", Vec::new()),
            EditCommand::Export => {
                self.is_exporting = true;
                send_edit(replica, "export", Vec::new());
            }
            EditCommand::NextSnap => self.snap = (self.snap + 1) % SNAPS.len(),
        }
    }

    fn let_go(&mut self) {
        (self.held, self.brush, self.is_bringing) = (None, None, false);
    }

    pub fn stop(&mut self) {
        *self = Self { snap: self.snap, export: self.export.take(), ..Self::default() };
    }

    fn hit(&self, at: Vec2, frame: &Frame, camera: &Camera) -> Option<Hit> {
        let carried = self.held.and_then(|held| held.entity);
        let is_solid = |body: &Body| {
            let is_drawn = frame.extents.contains_key(&body.id);
            is_drawn && self.brush.is_none() && Some(body.id) != carried && !frame.is_avatar(body.id)
        };
        let (from, direction) = camera.ray(frame, at)?;
        let (metres, body) = frame.first_hit((from, direction), REACH_M, is_solid)?;
        let normal = body.and_then(|body| {
            let shape = frame.type_of(&body)?.shape()?;
            Some(dee_geometry::cast_ray_with_normal(shape, &body.pose, from, direction, REACH_M)?.1)
        });
        Some(Hit { point: from + direction * metres, normal: normal.unwrap_or(Vector::y()), body })
    }

    fn click(&mut self, hit: Hit, replica: &mut Replica, frame: &Frame) {
        if self.is_bringing {
            return self.bring(hit.point, replica, frame);
        }
        if let (Some(brush), Some(land)) = (self.brush, &frame.land) {
            self.brush_at = Some(hit.point);
            if let Some(args) = brush.stroke(land, hit.point, self.brush_size.radius_m()) {
                send_edit(replica, "sculpt", args);
            }
            return;
        }
        let Some(held) = self.held else { return self.held = hit.body.as_ref().map(Placement::take) };
        let Some(entity_type) = frame.catalog.types.get(&held.entity_type) else { return };
        let Some(Pose { position: at, .. }) = self.pose(hit, frame) else { return };
        let mut args = vec![("at", Value::Vector(at)), ("yaw", Value::Number(held.yaw_degrees))];
        if frame.land.is_some() && hit.body.is_none() {
            // It then rises and sinks with the land when that is sculpted.
            args.push(("on_ground", Value::Boolean(true)));
        }
        if let Some(entity) = held.entity {
            args.push(("entity", Value::Entity(entity)));
            send_edit(replica, "move", args);
            self.held = None;
        } else {
            args.push(("type", entity_type.name.as_str().into()));
            send_edit(replica, "place", args);
        }
    }

    fn bring(&mut self, point: Vector, replica: &mut Replica, frame: &Frame) {
        self.is_bringing = false;
        let Some(avatar) = frame.avatar else { return };
        let at = point + Vector::y() * avatar.reach_m;
        send_edit(replica, "move", vec![("entity", Value::Entity(avatar.id)), ("at", Value::Vector(at))]);
    }

    /// What a click or the delete key would take.
    pub fn target(&self) -> Option<EntityId> {
        match self.held {
            Some(held) => held.entity,
            None => Some(self.under_cursor?.body?.id),
        }
    }

    /// Where what is in hand would go.
    fn pose(&self, hit: Hit, frame: &Frame) -> Option<Pose> {
        let (held, step_m) = (self.held?, SNAPS[self.snap].0);
        let entity_type = frame.catalog.types.get(&held.entity_type)?;
        let pose = held.pose(entity_type, (hit.point, hit.normal), step_m);
        let Some(land) = frame.land.as_ref().filter(|_| hit.body.is_none()) else { return Some(pose) };
        // Snapping has moved it along a slope.
        let (x, z) = (pose.position.x, pose.position.z);
        Some(held.pose(entity_type, (Vector::new(x, land.height(x, z), z), hit.normal), step_m))
    }

    /// What is in hand, where a click would put it.
    pub fn preview(&self, frame: &Frame) -> Option<Body> {
        let (entity_type, pose) = (self.held?.entity_type, self.pose(self.under_cursor?, frame)?);
        Some(Body::extra(PREVIEW, entity_type, pose))
    }

    /// The centre and the radius of the land that a click would sculpt.
    pub fn ring(&self) -> Option<(Vector, f64)> {
        self.brush.and(self.brush_at).map(|at| (at, self.brush_size.radius_m()))
    }

    /// `None` unless in edit mode.
    pub fn palette(&self, frame: &Frame) -> Option<Palette> {
        let (snap_m, snap_degrees) = SNAPS[self.snap];
        self.is_editing.then(|| Palette {
            types: palette::placeable(&frame.catalog),
            chosen: self.held.map(|held| held.entity_type),
            is_holding: self.held.is_some(),
            brushes: frame.land.as_ref().map(Brush::all).unwrap_or_default(),
            brush: self.brush,
            brush_radius_m: self.brush_size.radius_m(),
            snap_m,
            snap_degrees,
            notice: if self.is_bringing {
                tr!("Choose where to go.").to_owned()
            } else {
                self.notice.clone()
            },
        })
    }

    pub fn take_export(&mut self) -> Option<Export> {
        self.export.take()
    }

    /// Tells the designer the file that the host has saved an export in, or why it has not.
    pub fn export_saved(&mut self, outcome: Result<&str, &str>) {
        self.notice = match outcome {
            Ok(file) => tr!("Wrote {file}", file = file),
            Err(reason) => tr!("Not exported: {reason}", reason = reason),
        };
    }
}

/// The server shows only what is near the avatar, so the camera stays within sight of that.
fn flown(from: Vector, frame: &Frame, input: &Input, camera: &Camera) -> Vector {
    let (Some(avatar), Some(world)) = (frame.avatar, &frame.world) else { return from };
    let actions = input.actions();
    let direction = camera.along_ground(actions.walk) + Vec3::Y * actions.axis(Action::Creep, Action::Jump);
    let speed = if input.has_shortcut_modifier() { 0.0 } else { FLIGHT_M_PER_S };
    let offset = from + widen(direction * speed * frame.delta_s) - avatar.pose.position;
    let mut to = avatar.pose.position + offset.cap_magnitude(world.view_distance);
    if let Some(floor) = floor_under(frame, to) {
        to.y = to.y.max(floor + LOWEST_FLIGHT_M);
    }
    to
}
