//! The interface's pictures, as Bevy's images and nodes.

use bevy::ecs::system::EntityCommands;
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
        Self { images: default(), decoder: Worker::start(|(id, texture)| (id, image_of(texture, false))) }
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
                    Pixels::Rgba(_) => ready.push((id, image_of(texture, false))),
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

    /// A node that covers its parent with nine slices. Bevy's own slicing shrinks the corners of any node that is
    /// smaller than the image, which a browser does not.
    pub(super) fn spawn_frame(
        &self,
        commands: &mut Commands,
        picture: Picture,
        border: f32,
    ) -> Option<Entity> {
        let [slice, width] = picture.frame?;
        let corner = || GridTrack::minmax(MinTrackSizingFunction::Px(0.0), MaxTrackSizingFunction::Px(width));
        let tracks = || vec![corner(), GridTrack::flex(1.0), corner()];
        let out = px(-border);
        let mut frame = commands.spawn(Node {
            display: Display::Grid,
            position_type: PositionType::Absolute,
            left: out,
            top: out,
            right: out,
            bottom: out,
            grid_template_columns: tracks(),
            grid_template_rows: tracks(),
            ..default()
        });
        for (column, row) in (0..9).map(|index| (index % 3, index / 3)) {
            let cell = |size: Vec2| {
                let [xs, ys] = [size.x, size.y].map(|length| [0.0, slice, length - slice, length]);
                Rect::new(xs[column], ys[row], xs[column + 1], ys[row + 1])
            };
            if let Some(node) = self.part(picture, cell) {
                frame.with_child(node);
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
