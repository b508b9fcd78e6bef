//! The debug overlay: bodies in the colour of their node, the borders of zones, ghosts, and a legend.

use dee_client_protocol::message::Overlay;
use dee_model::catalog;
use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::{Pose, Vector};
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use crate::assets::{AssetLibrary, Mesh, Submesh};
use crate::color::Color;
use crate::draw_list::{Instance, InstanceId, Instances, Paint};
use crate::frame::Frame;
use crate::transform::narrow;

/// Each zone has a line inside each of its edges, which is wider where the next zone is on another node.
const EDGE_WIDTH_M: f64 = 0.04;
const SEAM_WIDTH_M: f64 = 0.2;
const LINE_HEIGHT_M: f64 = 0.08;
/// On terrain each edge has this many posts, which are half in the ground.
const POSTS: u32 = 16;
const POST_WIDTH_M: f64 = 0.06;
const POST_HEIGHT_M: f64 = 2.0;
/// How far a ghost's shell stands out from its body. Each further ghost stands out as far again.
const SHELL_M: f32 = 0.06;

/// What the overlay's colours mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Legend {
    /// The name of the avatar's zone.
    pub zone: String,
    pub nodes: Vec<NodeLegend>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeLegend {
    pub name: String,
    /// In sRGB.
    pub color: [u8; 4],
    /// How many of the bodies in view it owns.
    pub owned: usize,
    /// How many of them it has a ghost of.
    pub ghosts: usize,
}

/// `None` while the overlay is off.
pub fn legend(frame: &Frame) -> Option<Legend> {
    let (overlay, world, avatar) = (frame.overlay.as_ref()?, frame.world.as_ref()?, frame.avatar?);
    let count = |bodies: &[(EntityId, u16)], node| bodies.iter().filter(|&&(_, on)| on == node).count();
    let nodes = (0..=u16::MAX).zip(&overlay.nodes).map(|(node, name)| NodeLegend {
        name: name.clone(),
        color: node_color(node),
        owned: count(&overlay.owners, node),
        ghosts: count(&overlay.ghosts, node),
    });
    Some(Legend {
        zone: frame.catalog.zone_name(world.zone_at(avatar.pose.position)),
        nodes: nodes.collect(),
    })
}

/// The first few hues are far from each other and from the ground's. Later nodes reuse them, darker.
fn node_color(node: u16) -> [u8; 4] {
    const HUES: [f32; 8] = [25.0, 192.0, 315.0, 55.0, 255.0, 355.0, 160.0, 220.0];
    let (lap, hue) = (usize::from(node) / HUES.len(), HUES[usize::from(node) % HUES.len()]);
    Color::hsl(hue, 0.9, [0.55, 0.3, 0.8][lap % 3]).to_u8_array()
}

/// A mesh in the colour of a node.
struct Mark {
    submesh: Submesh,
    scale: Vec3,
    node: u16,
    id: Option<InstanceId>,
}

impl Mark {
    fn draw(&mut self, pose: &Pose, frame: &Frame, instances: &mut Instances) {
        let transform = frame.transform(pose).with_scale(self.scale).compute_affine();
        let paint = Paint::tinted(node_color(self.node));
        instances.set(&mut self.id, Instance::rigid(&self.submesh, transform, paint));
    }
}

/// What the overlay adds to the scene.
#[derive(Default)]
pub(crate) struct OverlayMarks {
    /// The overlay and the number of bodies that the rest was made for.
    made_for: (Option<Overlay>, usize),
    tints: FxHashMap<EntityId, [u8; 4]>,
    /// The parts of zones' borders, each with its centre.
    borders: Vec<(Vector, Mark)>,
    /// Larger copies of a body, seen only as outlines, with one for each of its ghosts.
    shells: FxHashMap<EntityId, Vec<Mark>>,
    cube: Option<Submesh>,
}

impl OverlayMarks {
    /// The colour that a body has in place of its own.
    pub(crate) fn tint(&self, id: EntityId) -> Option<[u8; 4]> {
        self.tints.get(&id).copied()
    }

    pub(crate) fn draw(&mut self, frame: &Frame, assets: &mut AssetLibrary, instances: &mut Instances) {
        if frame.overlay != self.made_for.0 || frame.bodies.len() != self.made_for.1 {
            self.made_for = (frame.overlay.clone(), frame.bodies.len());
            self.clear(instances);
            if let (Some(overlay), Some(world)) = (&frame.overlay, &frame.world) {
                self.tints.extend(overlay.owners.iter().map(|&(id, node)| (id, node_color(node))));
                self.make_borders(&overlay.zones, world, frame, assets);
                self.make_shells(&overlay.ghosts, frame, assets);
            }
        }
        for (position, mark) in &mut self.borders {
            mark.draw(&Pose { position: *position, ..Pose::default() }, frame, instances);
        }
        if !self.shells.is_empty() {
            for body in &frame.bodies {
                let shells = self.shells.get_mut(&body.id).into_iter().flatten();
                shells.for_each(|shell| shell.draw(&body.pose, frame, instances));
            }
        }
    }

    fn clear(&mut self, instances: &mut Instances) {
        self.tints.clear();
        let shells = self.shells.drain().flat_map(|(_, shells)| shells);
        for mut mark in self.borders.drain(..).map(|(_, mark)| mark).chain(shells) {
            instances.remove(&mut mark.id);
        }
    }

    fn make_borders(
        &mut self,
        zones: &[(ZoneId, u16)],
        world: &catalog::World,
        frame: &Frame,
        assets: &mut AssetLibrary,
    ) {
        let cube = self.cube.get_or_insert_with(|| {
            let material = assets.unlit_material();
            Submesh { casts_shadow: false, ..assets.store().add_submesh(unit_cube(), material) }
        });
        let nodes = FxHashMap::from_iter(zones.iter().copied());
        for &(zone, node) in zones {
            for side in [(-1, 0), (1, 0), (0, -1), (0, 1)] {
                let is_seam = nodes.get(&zone.offset(side.0, side.1)).is_some_and(|&other| other != node);
                let (centre, size) =
                    along_edge(world, zone, side, if is_seam { SEAM_WIDTH_M } else { EDGE_WIDTH_M });
                let mut add = |centre, size| {
                    self.borders
                        .push((centre, Mark { submesh: cube.clone(), scale: narrow(size), node, id: None }));
                };
                let Some(land) = &frame.land else {
                    add(centre, size);
                    continue;
                };
                // A straight line would be buried in hills, so land has a row of posts.
                let along = Vector::new(side.1.abs().into(), 0.0, side.0.abs().into()) * world.zone_size;
                for post in 0..POSTS {
                    let at = centre + along * ((f64::from(post) + 0.5) / f64::from(POSTS) - 0.5);
                    let width_m = size.x.min(size.z) + POST_WIDTH_M;
                    add(
                        Vector::new(at.x, land.height(at.x, at.z), at.z),
                        Vector::new(width_m, POST_HEIGHT_M, width_m),
                    );
                }
            }
        }
    }

    fn make_shells(&mut self, ghosts: &[(EntityId, u16)], frame: &Frame, assets: &mut AssetLibrary) {
        let bodies = FxHashMap::from_iter(frame.bodies.iter().map(|body| (body.id, body)));
        for &(id, node) in ghosts {
            let Some(body) = bodies.get(&id) else { continue };
            let Some(entity_type) = frame.type_of(body) else { continue };
            let Some(shape) = assets.shape_of_type(body.entity_type, entity_type) else { continue };
            let shells = self.shells.entry(id).or_default();
            let bounds = entity_type.bounds(&Pose::default());
            let scale = 1.0 + 2.0 * SHELL_M * (shells.len() + 1) as f32 / narrow(bounds.max - bounds.min);
            let submesh =
                Submesh { material: assets.outline_material(), casts_shadow: false, ..shape.body.clone() };
            shells.push(Mark { submesh, scale, node, id: None });
        }
    }
}

/// The centre and size of a box that stands on the ground just inside one edge of a zone.
fn along_edge(world: &catalog::World, zone: ZoneId, side: (i32, i32), width_m: f64) -> (Vector, Vector) {
    let outward = Vector::new(side.0.into(), 0.0, side.1.into());
    let middle = Vector::new(f64::from(zone.x) + 0.5, 0.0, f64::from(zone.z) + 0.5) * world.zone_size;
    let centre = middle + outward * (world.zone_size - width_m) / 2.0 + Vector::y() * LINE_HEIGHT_M / 2.0;
    let across = |outward: i32| if outward == 0 { world.zone_size } else { width_m };
    (centre, Vector::new(across(side.0), LINE_HEIGHT_M, across(side.1)))
}

fn unit_cube() -> Mesh {
    let mut cube = Mesh::default();
    for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let (u, v) = normal.any_orthonormal_pair();
        let corners = [-u - v, u - v, u + v, v - u];
        let [a, b, c, d] =
            corners.map(|corner| cube.push_vertex((normal + corner) / 2.0, normal, Vec2::ZERO));
        cube.indices.extend([a, b, c, a, c, d]);
    }
    cube
}
