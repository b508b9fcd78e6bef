//! The interface's pictures, as Bevy's images and nodes.

use bevy::ecs::system::EntityCommands;
use bevy::math::Affine2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::ui::VisualBox;
use dee_presentation::assets::{Pixels, Texture};
use dee_presentation::ui::{Picture, PictureChange, PictureId};

use super::{fonts, node};
use crate::host::Presenter;
use crate::render::image_of;
use crate::worker::Worker;

/// An icon is often drawn far smaller than its file.
const MAX_MIP_LEVEL: u8 = 5;

#[derive(Resource)]
pub(super) struct Pictures {
    /// With their sizes in pixels. One that is being decoded has a handle already, and is not drawn until then.
    images: HashMap<PictureId, (Handle<Image>, Vec2)>,
    decoder: Worker<(PictureId, Texture), (PictureId, Option<Image>)>,
}

impl Default for Pictures {
    fn default() -> Self {
        Self { images: default(), decoder: Worker::start(|(id, texture)| (id, to_image(texture))) }
    }
}

pub(super) fn apply_changes(
    mut commands: Commands,
    mut presenter: ResMut<Presenter>,
    pictures: ResMut<Pictures>,
    mut assets: ResMut<Assets<Image>>,
) {
    let Pictures { images, decoder } = pictures.into_inner();
    let mut ready = Vec::from_iter(decoder.finished());
    for change in presenter.ui_mut().take_picture_changes() {
        match change {
            PictureChange::Add(id, mut texture) => {
                images.insert(
                    id,
                    (assets.reserve_handle(), UVec2::new(texture.width, texture.height).as_vec2()),
                );
                texture.sampler.max_mip_level = MAX_MIP_LEVEL;
                match texture.pixels {
                    Pixels::Encoded(_) => decoder.send((id, texture)),
                    Pixels::Rgba(_) => ready.push((id, to_image(texture))),
                }
            }
            PictureChange::Remove(id) => _ = images.remove(&id),
            PictureChange::Fonts { text, heading } => {
                commands.queue(|world: &mut World| fonts::install(world, text, heading))
            }
            // This client's decode jobs leave no texture encoded.
            PictureChange::Decode(..) => {}
        }
    }
    for (id, image) in ready {
        match (images.get(&id), image) {
            (Some((handle, _)), Some(image)) => _ = assets.insert(handle, image),
            (Some(_), None) => warn!("one of the interface's pictures is damaged"),
            (None, _) => {}
        }
    }
}

impl Pictures {
    /// Gives a view's node its picture, unless that is a frame.
    pub(super) fn stretch(&self, entity: &mut EntityCommands, picture: Option<Picture>) {
        let node = picture.filter(|it| it.frame.is_none()).and_then(|picture| {
            let [left, top, right, bottom] = picture.crop.unwrap_or([0.0, 0.0, 1.0, 1.0]);
            self.part(picture, |size| Rect::new(left * size.x, top * size.y, right * size.x, bottom * size.y))
        });
        match node {
            Some(node) => entity.insert(node),
            None => entity.remove::<ImageNode>(),
        };
    }

    /// A node of nine slices, to be a child of the one that it `covers`. Bevy's own slicing shrinks the corners of
    /// any node that is smaller than the image, which a browser does not.
    pub(super) fn spawn_frame(
        &self,
        commands: &mut Commands,
        picture: Picture,
        covers: Entity,
    ) -> Option<Entity> {
        let [slice, corner] = picture.frame?;
        let mut frame = commands.spawn(Node { position_type: PositionType::Absolute, ..default() });
        for place in (0..9).map(|index| [index % 3, index / 3]) {
            if let Some(node) = self.part(picture, |size| cell(size, slice, place)) {
                frame.with_child((node, Slice { covers, corner, place }));
            }
        }
        Some(frame.id())
    }

    fn part(&self, picture: Picture, of_size: impl Fn(Vec2) -> Rect) -> Option<ImageNode> {
        let (image, size) = self.images.get(&picture.id)?;
        Some(ImageNode {
            color: node::color(picture.tint),
            rect: Some(of_size(*size)),
            image_mode: NodeImageMode::Stretch,
            visual_box: VisualBox::BorderBox,
            ..ImageNode::new(image.clone())
        })
    }
}

#[derive(Component)]
pub(super) struct Slice {
    covers: Entity,
    /// The side of a corner, in the interface's units.
    corner: f32,
    place: [usize; 2],
}

/// One of the nine parts of a rectangle, by its column and row.
fn cell(size: Vec2, corner: f32, [column, row]: [usize; 2]) -> Rect {
    let [xs, ys] = [size.x, size.y].map(|length| [0.0, corner, length - corner, length]);
    Rect::new(xs[column], ys[row], xs[column + 1], ys[row + 1])
}

/// Runs after Bevy's layout, which would round each slice by itself and leave gaps between them.
pub(super) fn place_slices(
    mut slices: Query<(&Slice, &mut ComputedNode, &mut UiGlobalTransform)>,
    views: Query<(&ComputedNode, &UiGlobalTransform), Without<Slice>>,
) {
    for (slice, mut node, mut transform) in &mut slices {
        let Ok((view, middle)) = views.get(slice.covers) else { continue };
        let corner = (slice.corner / view.inverse_scale_factor).min(view.size.min_element() / 2.0).floor();
        let cell = cell(view.size, corner, slice.place);
        node.size = cell.size();
        *transform = (**middle * Affine2::from_translation(cell.center() - view.size / 2.0)).into();
    }
}

fn to_image(texture: Texture) -> Option<Image> {
    let mut image = image_of(texture, false)?;
    for pixel in image.data.as_mut()?.as_chunks_mut().0 {
        *pixel = node::as_in_browser(*pixel);
    }
    Some(image)
}
