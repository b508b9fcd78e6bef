//! The sky, the ground and the debug overlay.

use dee_client_protocol::message::{Overlay, ToClient};
use dee_model::catalog::BodyKind;
use dee_model::ids::WorldId;
use dee_model::space::Vector;
use dee_presentation::draw_list::{Fog, Paint};
use dee_presentation::overlay;
use glam::Vec3;

use crate::rig::*;

fn red_cubes() -> Rig {
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(colored(RED))));
    rig.step();
    rig
}

#[test]
fn the_atmosphere_changes_live_and_leaves_nothing_behind() {
    let mut rig = red_cubes();
    rig.edit_atmosphere(|atmosphere| {
        atmosphere.fog = Some(([255, 0, 0, 255], 10.0, 20.0));
        atmosphere.sun_direction = Some(-Vector::y() * 3.0);
        atmosphere.ground = Some(BLUE);
    });
    rig.step();
    let environment = rig.list().environment;
    assert_eq!(environment.fog, Fog { color: Vec3::X, start_m: 10.0, end_m: 20.0 });
    assert_eq!(environment.sun.direction, Vec3::Y);
    assert!(rig.renderer.instances.values().any(|instance| instance.paint == Paint::tinted(BLUE)));
    assert_eq!((rig.renderer.instances.len(), rig.renderer.meshes.len()), (2, 2));
    rig.edit_catalog(|catalog| catalog.worlds.get_mut(&WorldId::MAIN).unwrap().ground = false);
    rig.step();
    assert_eq!((rig.renderer.instances.len(), rig.renderer.meshes.len()), (1, 1));
}

#[test]
fn the_overlay_colours_bodies_and_marks_zones_and_ghosts_until_it_is_off() {
    let mut rig = red_cubes();
    rig.show(THING, AHEAD);
    rig.step();
    let zone = rig.frame.world.as_ref().unwrap().zone_at(Vector::zeros());
    let (nodes, zones) = (vec!["east".into(), "west".into()], vec![(zone, 0), (zone.offset(1, 0), 1)]);
    rig.tell(ToClient::Overlay(Overlay { nodes, zones, owners: vec![(THING, 0)], ghosts: vec![(THING, 1)] }));
    rig.step();
    let legend = overlay::legend(&rig.frame).unwrap();
    let counts = Vec::from_iter(legend.nodes.iter().map(|node| (&*node.name, node.owned, node.ghosts)));
    assert_eq!(counts, [("east", 1, 0), ("west", 0, 1)]);
    assert_eq!(rig.mesh().paint, Paint::tinted(legend.nodes[0].color));
    let west = rig.renderer.instances.values().filter(|it| it.paint == Paint::tinted(legend.nodes[1].color));
    assert_eq!(west.count(), 5, "four edges and an outline");
    rig.replica.set_overlay(false);
    rig.step();
    assert_eq!((rig.mesh().paint, rig.renderer.instances.len()), (Paint::tinted(RED), 3));
    assert_eq!(overlay::legend(&rig.frame), None);
}
