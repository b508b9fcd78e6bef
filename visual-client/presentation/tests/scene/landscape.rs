//! A world with terrain, and its land as a renderer's vertex shader would leave it.

use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_model::catalog::{EntityType, World};
use dee_model::ids::WorldId;
use dee_model::sky::Sea;
use dee_model::space::Vector;
use dee_model::terrain::{HeightSource, LandFilter, Material, PatchEdit, PatchId, Terrain};
use dee_presentation::assets::Shader;
use dee_presentation::draw_list::Instance;
use dee_presentation::outdoors::morph_share;
use dee_presentation::quality::Quality;
use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::rig::*;

pub(crate) fn hills(seed: i64) -> Terrain {
    let material = |name: &str, color, suits| Material { name: name.into(), color, suits };
    Terrain {
        source: HeightSource::Noise { seed, scale: 600.0 },
        heights: (-40.0, 160.0),
        sea: Some(Sea { level: 0.0, color: BLUE }),
        materials: vec![
            material("grass", [60, 160, 40, 255], Some(LandFilter::default())),
            material("dirt", RED, None),
        ],
        material_map: None,
    }
}

impl Rig {
    /// The avatar stands on hills at this x and z, and all of them have been drawn.
    pub(crate) fn on_hills(subject: EntityType, x: f64, z: f64) -> Self {
        let mut rig = Self::new(subject);
        rig.quality = Quality::Lowest;
        rig.edit_world(|world| (world.terrain, world.ground) = (Some(hills(7).into()), false));
        rig.go_to(x, z);
        rig.pass(0.3);
        rig.finish();
        rig
    }

    pub(crate) fn edit_world(&mut self, edit: impl FnOnce(&mut World)) {
        self.edit_catalog(|catalog| edit(catalog.worlds.get_mut(&WorldId::MAIN).unwrap()));
    }

    pub(crate) fn edit_patch(&mut self, at: Vector, edit: PatchEdit) {
        self.tell(ToClient::Land(vec![(PatchId::at(at), Arc::new(edit))]));
    }

    /// The point of the land at this x and z.
    pub(crate) fn ground(&self, x: f64, z: f64) -> Vector {
        Vector::new(x, self.replica.land().unwrap().height(x, z), z)
    }

    pub(crate) fn go_to(&mut self, x: f64, z: f64) {
        let position = self.ground(x, z).sup(&Vector::new(x, 0.0, z)) + Vector::y();
        self.show_as(AVATAR, PLAYER, position, Vector::zeros());
    }

    /// Draws frames until nothing is left to build, and returns how many that took.
    pub(crate) fn finish(&mut self) -> usize {
        let is_finished = |_: &usize| {
            self.step();
            self.scene.is_up_to_date()
        };
        (1..300).find(is_finished).expect("the scene is finished")
    }

    pub(crate) fn drawn_by(&self, shader: Shader) -> Vec<Instance> {
        let all = self.renderer.instances.values();
        all.filter(|instance| self.renderer.shaders[&instance.material] == shader).cloned().collect()
    }

    /// The triangles of a chunk's ground or water that are not hidden, morphed for the present focus.
    pub(crate) fn surface_of(&self, chunk: &Instance) -> Vec<[Vec3; 3]> {
        let (mesh, focus) = (&self.renderer.shapes[&chunk.mesh], self.list().environment.outdoors.focus);
        let place = |index: u32| {
            let (index, at) =
                (index as usize, chunk.transform.transform_point3(mesh.positions[index as usize]));
            at + mesh.coarser[0][index].truncate() * morph_share(at.xz().distance(focus), mesh.uvs[index].x)
        };
        let is_shown = |corners: &&[u32; 3]| {
            let first = corners[0] as usize;
            mesh.coarser[0][first].w == 0.0 && chunk.paint.glow & mesh.uvs[first].y as u8 == 0
        };
        mesh.indices.as_chunks().0.iter().filter(is_shown).map(|corners| corners.map(place)).collect()
    }

    /// The height that is drawn at a renderer's x and z, if any of the chunks covers it.
    pub(crate) fn height_in(&self, chunks: &[Instance], at: Vec2) -> Option<f32> {
        let is_over = |chunk: &&Instance| {
            let within = at - chunk.transform.translation.xz();
            within.cmpge(chunk.bounds.0.xz()).all() && within.cmple(chunk.bounds.1.xz()).all()
        };
        chunks.iter().filter(is_over).flat_map(|chunk| self.surface_of(chunk)).find_map(|[a, b, c]| {
            let weights =
                Vec3::from([(b, c), (c, a), (a, b)].map(|(p, q)| (q.xz() - at).perp_dot(p.xz() - at)));
            let area = weights.element_sum();
            (area > 1e-3 && weights.min_element() >= 0.0)
                .then(|| weights.dot(Vec3::new(a.y, b.y, c.y)) / area)
        })
    }

    /// How far what is drawn at this x and z is from the land that bodies collide with.
    pub(crate) fn error_at(&self, x: f64, z: f64) -> f32 {
        let point = self.frame.local(self.ground(x, z));
        (self.height_in(&self.drawn_by(Shader::Land), point.xz()).expect("there is land") - point.y).abs()
    }
}
