//! Turns the entities in view into a [`DrawList`], and tells [`Audio`] of the sounds that they make.

mod atmosphere;
mod camera_sounds;
mod coloring;
mod culling;
mod daylight;
mod draw_context;
mod drawable;
mod drawables;
mod environment;
mod gait;
mod lights;
mod look_inputs;
mod mesh_tree;
mod mode_gaits;
mod movement;
mod playbacks;
mod posing;
mod precipitation;
mod scatter;
mod shots;
mod sleep;
mod sprites;
mod terrain;
mod timeline;
mod tree_builder;
mod type_visuals;
mod view_edge;
mod wheels;

use dee_model::space::Vector;
use dee_model::time::Time;
use dee_replica::Replica;

use self::camera_sounds::CameraSounds;
use self::culling::Culling;
use self::draw_context::DrawContext;
use self::drawables::Drawables;
use self::environment::Surroundings;
use self::lights::Lights;
use self::posing::Poser;
use self::scatter::Scatters;
use self::shots::Shots;
use self::sleep::Waking;
use self::sprites::Sprites;
use self::terrain::Terrain;
use self::view_edge::ViewEdge;
use crate::assets::{AssetLibrary, Handle, TextureId, patterns};
use crate::audio::Audio;
use crate::draw_list::{Camera, DrawList};
use crate::frame::Frame;
use crate::highlight::Highlight;
use crate::overlay::OverlayMarks;
use crate::quality::Quality;

/// How the player is looking at the world in one frame.
pub struct SceneInput<'a> {
    pub camera: Camera,
    /// Whether the camera is inside the avatar.
    pub hides_avatar: bool,
    pub highlight: &'a Highlight,
    pub quality: Quality,
}

#[derive(Default)]
pub struct Scene {
    drawables: Drawables,
    surroundings: Surroundings,
    terrain: Terrain,
    scatters: Scatters,
    overlay: OverlayMarks,
    shots: Shots,
    camera_sounds: CameraSounds,
    sprites: Sprites,
    sprite_texture: Option<Handle<TextureId>>,
    lights: Lights,
    poser: Poser,
    /// The origin of the last frame.
    origin: Vector,
    list: DrawList,
}

impl Scene {
    /// Copies the looks that have changed. Call it after [`Frame::read`], with the same replica and time.
    pub fn read(&mut self, replica: &Replica, now: Time, frame: &Frame) {
        self.drawables.read(replica, replica.cluster_time(now), frame);
        self.camera_sounds.read(replica.personal().camera_playback.as_ref());
    }

    /// Makes the frame's draw list. It adds shots to the frame's extras, and keeps its extents up to date.
    pub fn update(
        &mut self,
        frame: &mut Frame,
        input: &SceneInput,
        assets: &mut AssetLibrary,
        audio: &mut Audio,
    ) {
        let changed_models = assets.update(frame.elapsed, &frame.catalog);
        audio.listen(frame, &input.camera.transform);
        self.camera_sounds.play(frame, audio);
        self.begin_list(input, assets);
        self.sprites.set_max_particles(input.quality.budget().particles);
        self.shots.update(frame, &mut self.sprites, audio);
        self.surroundings.draw(frame, input.quality, assets, &mut self.list);
        let eye = frame.global(input.camera.transform.translation);
        let culling = Culling {
            eye,
            avatar: frame.avatar.map_or(eye, |avatar| avatar.pose.position),
            fog_m: self.list.environment.fog.end_m,
            least_size: input.quality.budget().least_size,
        };
        self.drawables.follow(frame, assets);
        self.drawables.request_models(frame.elapsed, culling.eye, &changed_models, assets);
        let (has_new_models, instances) = (!changed_models.is_empty(), &mut self.list.instances);
        self.scatters.follow(frame, (input.quality, culling), has_new_models, assets, instances);
        self.terrain.draw(frame, (input.quality, self.scatters.cutouts()), assets, &mut self.list);
        self.prepare_drawables(frame, input, culling, assets);
        self.scatters.draw(frame, culling, frame.origin != self.origin, &mut self.list.instances);
        self.overlay.draw(frame, assets, &mut self.list.instances);
        if let Some((centre, radius_m)) = input.highlight.ring {
            self.sprites.ring(frame, centre, radius_m);
        }
        self.draw_entities(frame, input, culling, audio);
        self.surroundings.draw_weather(frame, input.quality, &mut self.list);
        self.origin = frame.origin;
    }

    pub fn draw_list(&self) -> &DrawList {
        &self.list
    }

    /// Whether all the land has been built, and every entity's meshes match its look, given the models that have loaded.
    pub fn is_up_to_date(&self) -> bool {
        self.drawables.is_up_to_date() && self.terrain.is_up_to_date() && self.scatters.is_up_to_date()
    }

    fn begin_list(&mut self, input: &SceneInput, assets: &mut AssetLibrary) {
        let texture = self.sprite_texture.get_or_insert_with(|| assets.store().add_texture(patterns::spot()));
        (self.list.camera, self.list.sprite_texture) = (input.camera, Some(texture.id()));
        self.list.instances.begin_frame();
        self.list.joints.clear();
        self.list.morph_weights.clear();
    }

    fn prepare_drawables(
        &mut self,
        frame: &mut Frame,
        input: &SceneInput,
        culling: Culling,
        assets: &mut AssetLibrary,
    ) {
        let (forward, highlight) = (input.camera.transform.forward(), input.highlight);
        let wakes_all = frame.origin != self.origin || frame.overlay.is_some();
        self.drawables.preview(highlight.look_preview.as_ref(), frame);
        let edge = ViewEdge::new(frame, self.scatters.types());
        self.drawables.select(
            frame,
            &Waking { wakes_all, culling, highlight },
            edge,
            &mut self.list.instances,
        );
        self.drawables.budget_animation(input.quality.budget().animated, culling.eye, forward);
        self.drawables.build(frame, culling.eye, assets, &mut self.list.instances);
    }

    fn draw_entities(&mut self, frame: &Frame, input: &SceneInput, culling: Culling, audio: &mut Audio) {
        let (budget, environment) = (input.quality.budget(), self.list.environment);
        self.drawables.draw(&mut DrawContext {
            frame,
            highlight: input.highlight,
            overlay: &self.overlay,
            culling,
            edge: ViewEdge::new(frame, self.scatters.types()),
            hides_avatar: input.hides_avatar,
            has_shadows: budget.shadows.is_some(),
            has_shifted: frame.origin != self.origin,
            poser: &mut self.poser,
            lights: &mut self.lights,
            sprites: &mut self.sprites,
            audio,
            list: &mut self.list,
        });
        let max_lights = if environment.has_point_lights { budget.lights } else { 0 };
        self.lights.draw(frame, max_lights, &mut self.list.lights);
        self.list.lights.iter_mut().for_each(|light| light.color *= self.surroundings.lamp_share());
        self.sprites.draw(frame, &input.camera.transform, &mut self.list.sprites);
    }
}
