//! Draws a model or a type into a small picture, in software, so that every client shows the same.

use std::sync::Arc;

use dee_model::asset::Hash;
use dee_model::catalog::{Catalog, Shape};
use dee_model::color::Color;
use dee_model::space::Vector;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::assets::{Aabb, AssetLibrary, Figure, FigurePiece, LoadState, Pixels, Texture};
use crate::transform::narrow;

const PLAIN: Color = [176, 176, 176, 255];
/// It is seen from its front, a little from one side and from above.
const YAW_RADIANS: f32 = -0.55;
const PITCH_RADIANS: f32 = 0.4;
const LIGHT: Vec3 = Vec3::new(-0.42, 0.66, 0.62);
const FILLED_SHARE: f32 = 0.92;
/// The samples across each pixel.
const SAMPLES: usize = 2;

/// Figures, each with its place and its colour.
#[derive(Default)]
pub(super) struct Portrait(Vec<(Arc<Figure>, Affine3A, Option<Color>)>);

/// The nearest surface at each sample: its depth, and its colour in linear light.
struct Canvas {
    side: usize,
    samples: Vec<(f32, Vec3)>,
}

fn placement(offset: Vector, yaw: f64, scale: Vector) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        narrow(scale),
        Quat::from_rotation_y(yaw as f32),
        narrow(offset),
    )
}

/// Gamma is taken to be 2, which is as good for so small a picture, and quick.
fn linear(color: [u8; 4]) -> Vec4 {
    let gamma = Vec4::from_array(color.map(f32::from)) / 255.0;
    gamma * gamma
}

impl Portrait {
    /// `None` while any of its models is on its way.
    pub(super) fn of(name: &str, catalog: &Catalog, assets: &mut AssetLibrary) -> Option<Self> {
        let (mut portrait, mut is_loading) = (Self::default(), false);
        let mut figure = |model: Option<&str>, shape: Option<&Shape>, color: Option<Color>| {
            match model.map(|name| assets.figure(name)) {
                Some(LoadState::Ready(figure)) => return Some((figure, color)),
                state => is_loading |= matches!(state, Some(LoadState::Loading)),
            }
            Some((Arc::new(Figure::of_shape(shape?)), color.or(Some(PLAIN))))
        };
        let of_type = catalog.types.values().find(|it| it.name == name && !catalog.assets.contains_key(name));
        match of_type.and_then(|it| Some((it, it.visual.as_ref()?))) {
            Some((of_type, visual)) => {
                let look = &visual.look;
                let placed = placement(visual.offset, visual.yaw, look.scale.unwrap_or(Vector::repeat(1.0)));
                // A body faces away from a viewer that a model's file faces.
                let turned = Affine3A::from_rotation_y(std::f32::consts::PI);
                let shape = of_type.drawn_shape().filter(|_| visual.shape.is_some() || look.parts.is_empty());
                let body = figure(look.model.as_deref(), shape, look.color);
                for part in look.parts.values().flatten() {
                    let bone =
                        part.bone.as_ref().zip(body.as_ref()).and_then(|(name, (it, _))| it.bone(name));
                    let place = turned * bone.map_or(Affine3A::IDENTITY, |bone| placed * bone);
                    let color = part.color.or(look.color.filter(|_| part.model.is_none()));
                    let place = place * placement(part.offset, part.yaw, part.scale);
                    let part = figure(part.model.as_deref(), part.shape.as_ref(), color);
                    portrait.0.extend(part.map(|(figure, color)| (figure, place, color)));
                }
                portrait.0.extend(body.map(|(figure, color)| (figure, turned * placed, color)));
            }
            None if of_type.is_some() => {}
            None => portrait
                .0
                .extend(figure(Some(name), None, None).map(|(it, _)| (it, Affine3A::IDENTITY, None))),
        }
        (!is_loading).then_some(portrait)
    }

    pub(super) fn textures(&self) -> impl Iterator<Item = (&Hash, &Texture)> {
        self.0.iter().flat_map(|(figure, ..)| &figure.textures)
    }

    /// `decoded` has the pixels of textures that are still encoded.
    pub(super) fn draw<'a>(&'a self, pixels: u32, decoded: &dyn Fn(Hash) -> Option<&'a Texture>) -> Vec<u8> {
        let side = pixels as usize * SAMPLES;
        let view = Affine3A::from_rotation_x(PITCH_RADIANS) * Affine3A::from_rotation_y(YAW_RADIANS);
        let pieces = || self.0.iter().flat_map(|it| it.0.pieces.iter().map(move |piece| (it, piece)));
        let points = pieces().flat_map(|((_, place, _), piece)| {
            let seen = view * *place;
            piece.mesh.positions.iter().map(move |&at| seen.transform_point3(at))
        });
        let bounds = Aabb::around(points);
        let zoom = side as f32 * FILLED_SHARE / (bounds.max - bounds.min).xy().max_element().max(1e-6);
        let onto_canvas = Affine3A::from_translation(Vec3::splat(side as f32 / 2.0))
            * Affine3A::from_scale(Vec3::new(zoom, -zoom, zoom))
            * Affine3A::from_translation(-bounds.center());
        let mut canvas = Canvas { side, samples: vec![(f32::MIN, Vec3::ZERO); side * side] };
        for ((figure, place, color), piece) in pieces() {
            let texture = piece.texture.and_then(|hash| decoded(hash).or(figure.textures.get(&hash)));
            let tint = color.filter(|_| piece.tinted).map_or(Vec4::ONE, linear);
            canvas.draw(piece, (view * *place, onto_canvas), tint, texture);
        }
        canvas.resolve()
    }
}

impl Canvas {
    fn draw(
        &mut self,
        piece: &FigurePiece,
        (seen, onto): (Affine3A, Affine3A),
        tint: Vec4,
        texture: Option<&Texture>,
    ) {
        let (mesh, whole) = (&piece.mesh, onto * seen);
        for corners in mesh.indices.as_chunks::<3>().0 {
            let corners = corners.map(|index| index as usize);
            let [a, b, c] = corners.map(|at| whole.transform_point3(mesh.positions[at]));
            let area = (b - a).xy().perp_dot((c - a).xy());
            if !area.is_normal() {
                continue;
            }
            let colors = corners.map(|at| {
                let normal = seen.transform_vector3(mesh.normals[at]).normalize_or(Vec3::Z);
                // The back of a leaf is lit as its front would be.
                let normal = if area > 0.0 && normal.z < 0.0 { -normal } else { normal };
                mesh.colors[at] * tint * Vec3::splat(0.38 + 0.8 * normal.dot(LIGHT).max(0.0)).extend(1.0)
            });
            let (min, max) = (a.min(b).min(c).as_uvec3(), a.max(b).max(c).as_uvec3());
            for y in min.y as usize..(max.y as usize + 1).min(self.side) {
                for x in min.x as usize..(max.x as usize + 1).min(self.side) {
                    let at = Vec2::new(x as f32, y as f32) + 0.5;
                    let weight = |from: Vec3, to: Vec3| (to - from).xy().perp_dot(at - from.xy()) / area;
                    let weights = Vec3::new(weight(b, c), weight(c, a), weight(a, b));
                    let (depth, sample) =
                        (weights.dot(Vec3::new(a.z, b.z, c.z)), &mut self.samples[y * self.side + x]);
                    if weights.min_element() < -1e-4 || depth <= sample.0 {
                        continue;
                    }
                    let uv = || (0..3).map(|corner| mesh.uvs[corners[corner]] * weights[corner]).sum();
                    let color = colors[0] * weights.x + colors[1] * weights.y + colors[2] * weights.z;
                    let color = color * texture.map_or(Vec4::ONE, |texture| texel(texture, uv()));
                    if color.w > 0.05 {
                        *sample = (depth, color.truncate());
                    }
                }
            }
        }
    }

    fn resolve(&self) -> Vec<u8> {
        let pixels = self.side / SAMPLES;
        let pixel = |index: usize| {
            let corner = (index / pixels * self.side + index % pixels) * SAMPLES;
            let samples = (0..SAMPLES * SAMPLES)
                .map(|at| self.samples[corner + at / SAMPLES * self.side + at % SAMPLES]);
            let sum: Vec4 =
                samples.filter(|(depth, _)| *depth > f32::MIN).map(|(_, color)| color.extend(1.0)).sum();
            let color =
                (sum.truncate() / sum.w.max(1.0)).map(f32::sqrt).extend(sum.w / (SAMPLES * SAMPLES) as f32);
            (color * 255.0).to_array().map(|part| part as u8)
        };
        (0..pixels * pixels).flat_map(pixel).collect()
    }
}

fn texel(texture: &Texture, uv: Vec2) -> Vec4 {
    let Pixels::Rgba(rgba) = &texture.pixels else { return linear(PLAIN) };
    let size = Vec2::new(texture.width as f32, texture.height as f32);
    let at = (uv.fract_gl() * size).min(size - 1.0).as_uvec2();
    let texels: &[[u8; 4]] = rgba.as_chunks().0;
    linear(texels.get((at.y * texture.width + at.x) as usize).copied().unwrap_or(PLAIN))
}
