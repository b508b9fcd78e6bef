//! Where the camera goes, and what it sees.

mod modes;

use dee_client_protocol::message::ToClient;
use dee_model::space::Vector;
use dee_presentation::Cursor;
use dee_presentation::input::{InputEvent, KeyCode, MouseButton};
use glam::{Mat4, Vec2};

use crate::rig::{DESKTOP, PHONE, Rig, STANDING, WALL, assert_near};

#[test]
fn it_comes_in_front_of_a_wall_at_once_and_backs_away_gently() {
    let mut rig = Rig::new(DESKTOP);
    let free = rig.eye();
    let wall = rig.spawn(WALL, Vector::new(0.0, 1.5, 3.0));
    assert!(free.z > 6.0 && (2.0..2.5).contains(&rig.eye().z), "{:?}", rig.eye());
    rig.tell(ToClient::Hide(wall));
    rig.frames(2);
    assert!(rig.eye().z < 4.0);
    rig.frames(120);
    assert_near(rig.eye(), free);
}

#[test]
fn the_wheel_zooms_within_limits() {
    let mut rig = Rig::new(DESKTOP);
    let distances_m = [-1000.0, 1000.0].map(|notches| {
        rig.send(InputEvent::Wheel { notches });
        rig.frames(120);
        (rig.eye() - STANDING - Vector::y() * 0.63).norm().round()
    });
    assert!(distances_m[0] <= 2.0 && distances_m[1] == 60.0, "{distances_m:?}");
}

#[test]
fn it_projects_as_a_renderer_does_and_its_rays_undo_that() {
    for viewport in [DESKTOP, PHONE] {
        let rig = Rig::new(viewport);
        let (lens, point) = (&rig.presentation.draw_list().camera, Vector::new(1.5, 0.0, -4.0));
        let projection =
            Mat4::perspective_rh(lens.vertical_fov_radians, viewport.x / viewport.y, lens.near_m, 100.0);
        let clip = (projection * lens.transform.compute_affine().inverse())
            .project_point3(rig.presentation.frame().local(point));
        let drawn = (Vec2::new(clip.x, -clip.y) + 1.0) / 2.0 * viewport;
        assert!(rig.on_screen(point).distance(drawn) < 0.01);
        assert_near(rig.presentation.picker().place_under(drawn).unwrap(), point);
        assert_eq!(rig.presentation.picker().project(Vector::new(0.0, 1.0, 20.0)), None);
    }
}

#[test]
fn in_first_person_the_mouse_turns_it_only_while_the_host_has_locked_the_cursor() {
    let mut rig = Rig::new(DESKTOP);
    rig.press(&[KeyCode::KeyV]);
    assert_eq!(rig.presentation.cursor(), Cursor::Locked);
    let turns = [false, true].map(|is_locked| {
        rig.send(InputEvent::CursorLocked(is_locked));
        rig.send(InputEvent::MouseMotion(Vec2::X * 200.0));
        rig.frames(1);
        (rig.turn_radians() * 100.0).round()
    });
    assert_eq!(turns, [0.0, 50.0]);
    rig.press(&[KeyCode::Escape]);
    assert_eq!(rig.presentation.cursor(), Cursor::Default);
}

#[test]
fn nonsense_from_a_device_leaves_it_as_it_was() {
    let mut rig = Rig::new(DESKTOP);
    let eye = rig.eye();
    rig.send(InputEvent::Wheel { notches: f32::NAN });
    rig.send(InputEvent::Resized(Vec2::ZERO));
    rig.send(InputEvent::CursorMoved(Vec2::ONE));
    rig.frames(2);
    assert_near(rig.eye(), eye);
    assert!(rig.presentation.draw_list().camera.vertical_fov_radians.is_normal());
}

#[test]
fn it_stays_above_a_hill_behind_the_avatar_however_it_is_tilted() {
    let (mut rig, hill) = (Rig::new(DESKTOP), |z: f64| (z - 1.0).clamp(0.0, 20.0) * 1.5);
    rig.shape_land(None, |_, z| hill(z));
    for down in [0.0, -60.0, -200.0] {
        rig.drag(MouseButton::Left, &[Vec2::splat(300.0), Vec2::new(300.0, 300.0 + down)]);
        rig.frames(30);
        let eye = rig.eye();
        assert!(eye.y > hill(eye.z) + 0.15 && eye.z < 3.0, "{eye:?}");
    }
}
