//! Draws the land, the water and the scenery from above, a few rows in each frame.

use std::time::Duration;

use dee_model::catalog::BodyKind;
use dee_model::space::Vector;
use dee_model::terrain::HEIGHT_STEPS_PER_M;
use glam::{Vec2, Vec3};

use crate::color::POOL_COLOR;
use crate::frame::{Body, Frame};

pub(super) const PIXELS: u32 = 192;
const ROWS_A_FRAME: u32 = 12;
/// How many times the width that is shown it covers, so that it lasts while the avatar walks.
const SPAN: f64 = 1.5;
/// It is drawn again when the avatar is this share of its radius from its middle.
const STRAY_SHARE: f64 = 0.2;
const LOOK_EVERY: Duration = Duration::from_secs(2);
const FLOOR: [u8; 4] = [96, 132, 84, 255];
const SCENERY: [u8; 4] = [150, 140, 124, 255];
const VOID: Vec3 = Vec3::splat(18.0);

pub(super) struct Map {
    radius_m: f64,
    /// The middle of the picture that was last finished.
    shown: Option<Vector>,
    /// What the picture was last begun from, and when that was last compared.
    signature: (u64, Duration),
    draft: Option<Draft>,
}

struct Draft {
    middle: Vector,
    /// Each with its colour.
    scenery: Vec<(Body, [u8; 4])>,
    rgba: Vec<u8>,
    /// Of the row above: the height of the ground, and of whatever is on top.
    heights_m: Vec<(f64, f64)>,
}

impl Map {
    pub(super) fn new(radius_m: u32) -> Self {
        Self { radius_m: radius_m.max(1).into(), shown: None, signature: (0, Duration::ZERO), draft: None }
    }

    /// The middle and the size of the part that is within the radius of a position, as shares of the picture.
    pub(super) fn window(&self, position: Vector) -> Option<(Vec2, Vec2)> {
        let (offset, size) = ((position - self.shown?) / (2.0 * SPAN * self.radius_m), 1.0 / SPAN as f32);
        // Finer steps would repaint it in every frame, for nothing that can be seen.
        let offset = (Vec2::new(offset.x as f32, offset.z as f32) * 512.0).round() / 512.0;
        let slack = Vec2::splat(0.5 - size / 2.0);
        Some((offset.clamp(-slack, slack) + 0.5, Vec2::splat(size)))
    }

    /// Gives a picture when one is finished.
    pub(super) fn advance(&mut self, frame: &Frame, is_outdated: bool, is_shown: bool) -> Option<Vec<u8>> {
        if is_outdated {
            self.signature = (0, Duration::ZERO);
        }
        let position = frame.avatar.filter(|_| is_shown)?.pose.position;
        let pixel_m = 2.0 * SPAN * self.radius_m / f64::from(PIXELS);
        if self.draft.is_none() {
            let has_strayed =
                self.shown.is_none_or(|it| (it - position).xz().amax() > self.radius_m * STRAY_SHARE);
            if !has_strayed && frame.elapsed < self.signature.1 + LOOK_EVERY {
                return None;
            }
            // On whole pixels, so that the same ground is drawn alike each time.
            let middle = self
                .shown
                .filter(|_| !has_strayed)
                .unwrap_or(position.map(|it| (it / pixel_m).round() * pixel_m));
            let scenery = scenery(frame, middle, self.radius_m * SPAN);
            let place = frame.world.as_ref().map_or(0, |world| world.id.0);
            let land = frame.land.as_ref().map_or(0, |land| land.revision());
            let sum = |sum: u64, (body, _): &(Body, _)| {
                sum.wrapping_add(body.id.0 ^ body.pose.position.sum().to_bits())
            };
            let signature = scenery.iter().fold(1 + (place << 32) + land, sum);
            if std::mem::replace(&mut self.signature, (signature, frame.elapsed)).0 == signature
                && !has_strayed
            {
                return None;
            }
            self.draft = Some(Draft { middle, scenery, rgba: Vec::new(), heights_m: Vec::new() });
        }
        let draft = self.draft.as_mut()?;
        (0..ROWS_A_FRAME).for_each(|_| draft.add_row(frame, pixel_m));
        let draft = self.draft.take_if(|draft| draft.rgba.len() as u32 >= PIXELS * PIXELS * 4)?;
        self.shown = Some(draft.middle);
        Some(draft.rgba)
    }
}

fn scenery(frame: &Frame, middle: Vector, reach_m: f64) -> Vec<(Body, [u8; 4])> {
    let is_near = |body: &&Body| (body.pose.position - middle).xz().amax() < reach_m + body.reach_m;
    let fixed =
        frame.bodies.iter().filter(is_near).filter(|body| frame.kind_of(body) == Some(BodyKind::Fixed));
    let fixed = fixed.filter_map(|body| {
        Some((*body, frame.type_of(body)?.visual.as_ref()?.look.color.unwrap_or(SCENERY)))
    });
    fixed.chain(frame.pools.iter().filter(is_near).map(|body| (*body, POOL_COLOR))).collect()
}

fn rgb([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::new(red.into(), green.into(), blue.into())
}

impl Draft {
    fn add_row(&mut self, frame: &Frame, pixel_m: f64) {
        let along = |index: usize| (index as f64 + 0.5 - f64::from(PIXELS) / 2.0) * pixel_m;
        let z = self.middle.z + along(self.rgba.len() / 4 / PIXELS as usize);
        let crossed =
            Vec::from_iter(self.scenery.iter().filter(|(it, _)| (it.pose.position.z - z).abs() < it.reach_m));
        let above = std::mem::take(&mut self.heights_m);
        for column in 0..PIXELS as usize {
            let x = self.middle.x + along(column);
            let ground_m = ground_height(frame, x, z, pixel_m);
            let (west, north) = (self.heights_m.last().copied(), above.get(column).copied());
            let rise =
                |other: Option<(f64, f64)>| other.map_or(0.0, |(other_m, _)| ground_m - other_m) / pixel_m;
            let slope = rise(west).hypot(rise(north));
            let (mut color, mut top_m) = ground(frame, (x, z), ground_m, slope);
            for (body, own) in crossed.iter().filter(|(it, _)| (it.pose.position.x - x).abs() < it.reach_m) {
                let from = Vector::new(x, body.pose.position.y + body.reach_m, z);
                let cast =
                    |shape| dee_geometry::cast_ray(shape, &body.pose, from, -Vector::y(), 2.0 * body.reach_m);
                if let Some(down_m) =
                    frame.shape_of(body).and_then(cast).filter(|down_m| from.y - down_m >= top_m)
                {
                    (color, top_m) = (rgb(*own), from.y - down_m);
                }
            }
            // It is lit from the north west.
            let step =
                |other: Option<(f64, f64)>| other.map_or(0.0, |(_, other_m)| top_m - other_m) / pixel_m;
            let light = 1.0 + ((step(west) + step(north)) as f32 * 0.3).clamp(-0.45, 0.25);
            self.rgba.extend((color * light).extend(255.0).to_array().map(|part| part as u8));
            self.heights_m.push((ground_m, top_m));
        }
    }
}

fn ground_height(frame: &Frame, x: f64, z: f64, pixel_m: f64) -> f64 {
    match &frame.land {
        Some(land) if pixel_m < 2.0 => land.height(x, z),
        Some(land) => {
            f64::from(land.sample_uncached(x.round() as i32, z.round() as i32)) / HEIGHT_STEPS_PER_M
        }
        None => 0.0,
    }
}

/// The colour and the height of the land, the sea or the floor.
fn ground(frame: &Frame, (x, z): (f64, f64), height_m: f64, slope: f64) -> (Vec3, f64) {
    let Some(land) = &frame.land else {
        return match frame.world.as_ref().filter(|world| world.ground) {
            Some(world) => (rgb(world.atmosphere.ground.unwrap_or(FLOOR)), 0.0),
            None => (VOID, f64::from(f32::MIN)),
        };
    };
    let index = land.material(x.round() as i32, z.round() as i32, height_m, slope.atan().to_degrees());
    let color = rgb(land.terrain().materials.get(index).map_or(FLOOR, |material| material.color));
    match land.terrain().sea.as_ref().filter(|sea| sea.level > height_m) {
        Some(sea) => {
            (color.lerp(rgb(sea.color), (0.6 + (sea.level - height_m) * 0.1).min(1.0) as f32), sea.level)
        }
        None => (color, height_m),
    }
}
