//! Day and night, weather, pools, and looks that the rules set.

use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_model::body::Medium;
use dee_model::catalog::{BodyKind, Setting, Shape};
use dee_model::look::{Atmosphere, Visual};
use dee_model::sky::{DayClock, Weather, WorldLook};
use dee_model::space::Vector;
use dee_presentation::assets::Shader;
use dee_presentation::draw_list::Environment;
use dee_presentation::quality::Quality;

use crate::files::wav;
use crate::rig::*;

fn plain() -> Rig {
    let mut rig = Rig::new(cube(BodyKind::Fixed, Visual::default()));
    rig.step();
    rig
}

fn set_look(rig: &mut Rig, atmosphere: Atmosphere, seconds: f64) {
    let old = rig.frame.world_look.clone();
    let look =
        WorldLook { atmosphere, began: rig.frame.now, seconds, previous: old.atmosphere, clock: old.clock };
    rig.tell(ToClient::WorldLook(Arc::new(look)));
}

#[test]
fn the_sun_goes_round_without_a_jump_and_the_night_is_dim_but_not_black() {
    let mut rig = plain();
    assert!(rig.drawn_by(Shader::Sky).is_empty());
    rig.quality = Quality::Lowest;
    rig.edit_world(|world| world.day_length = Some(48.0));
    let clock = DayClock { at: rig.frame.now, hour: 0.0 };
    rig.tell(ToClient::WorldLook(Arc::new(WorldLook { clock, ..WorldLook::default() })));
    let day = Vec::from_iter((0..48 * 60).map(|_| {
        rig.step();
        rig.list().environment
    }));
    assert_eq!(rig.drawn_by(Shader::Sky).len(), 1);
    let [midnight, dawn, noon, dusk] = [0, 6, 12, 18].map(|hour| day[hour * 120]);
    assert!(
        dawn.outdoors.toward_sun.x > 0.99 && dusk.outdoors.toward_sun.x < -0.99 && noon.sun.direction.y > 0.8
    );
    assert!(dusk.outdoors.glow.x > 5.0 * dusk.outdoors.glow.z);
    assert_eq!(
        [midnight, noon].map(|it| (it.outdoors.night, it.has_point_lights)),
        [(1.0, true), (0.0, false)]
    );
    assert!(day.iter().all(|it| it.outdoors.level_light.y > 0.08 && it.sun.direction.y > 0.0));
    assert!(midnight.outdoors.level_light.y < noon.outdoors.level_light.y / 4.0);
    let light = |it: &Environment| it.sun.direction * it.sun.color.length();
    assert!(day.windows(2).all(|pair| light(&pair[0]).distance(light(&pair[1])) < 0.05));
}

#[test]
fn a_look_blends_over_its_seconds_and_on_from_where_it_was_interrupted() {
    let mut rig = plain();
    let fog = |end_m| Atmosphere { fog: Some((RED, 0.0, end_m)), ..Atmosphere::default() };
    let end_m = |rig: &Rig| rig.list().environment.fog.end_m;
    set_look(&mut rig, fog(400.0), 0.0);
    rig.step();
    assert_eq!(end_m(&rig), 400.0);
    set_look(&mut rig, fog(25.0), 2.0);
    rig.pass(1.0);
    assert!((end_m(&rig) - 100.0).abs() < 5.0, "{}", end_m(&rig));
    set_look(&mut rig, fog(50.0), 2.0);
    rig.step();
    assert!((end_m(&rig) - 100.0).abs() < 5.0, "{}", end_m(&rig));
    rig.pass(2.1);
    assert_eq!((end_m(&rig), rig.renderer.meshes.len(), rig.changes()), (50.0, 2, 0));
}

#[test]
fn one_tune_fades_into_the_next_and_an_empty_name_is_silence() {
    let mut rig = plain();
    rig.save("day.wav", wav(1));
    rig.save("night.wav", wav(2));
    rig.edit_atmosphere(|atmosphere| atmosphere.music = Some("day.wav".into()));
    rig.pass(0.5);
    let (day, music) =
        (rig.audio.voices()[0], |name: &str| Atmosphere { music: Some(name.into()), ..Default::default() });
    set_look(&mut rig, music("night.wav"), 2.0);
    rig.pass(0.5);
    let [old, new] = rig.audio.voices().try_into().unwrap();
    assert!(old.key == day.key && (old.gains.x - 0.87).abs() < 0.02 && (new.gains.x - 0.5).abs() < 0.02);
    rig.pass(2.0);
    assert_eq!(Vec::from_iter(rig.audio.voices().iter().map(|it| (it.key, it.gains.x))), [(new.key, 1.0)]);
    set_look(&mut rig, music(""), 0.0);
    rig.step();
    assert_eq!(rig.audio.voices(), []);
}

#[test]
fn rain_falls_from_a_dull_sky_but_not_under_a_roof() {
    let mut rig = plain();
    let clear = rig.list().environment;
    rig.edit_atmosphere(|atmosphere| atmosphere.weather = Some(Weather { rain: 1.0, ..Weather::default() }));
    rig.step();
    let near = |rig: &Rig| rig.list().sprites.iter().filter(|drop| drop.centre.length() < 4.0).count();
    assert!(near(&rig) > 50 && rig.list().sprites.len() <= rig.quality.budget().drops);
    assert!(rig.list().environment.sun.color.y < clear.sun.color.y / 3.0);
    rig.show(THING, Vector::y() * 3.0);
    rig.pass(0.1);
    assert!(near(&rig) == 0 && !rig.list().sprites.is_empty());
}

#[test]
fn a_sensor_of_water_is_drawn_as_water_from_outside_and_within() {
    let mut pool = cube(BodyKind::Sensor, Visual::default());
    pool.dynamic = pool.dynamic.map(|it| it.with(&[Setting::Medium(Some(Medium::Water))]));
    pool.dynamic.as_mut().unwrap().shape = Shape::Box { size: Vector::repeat(4.0) };
    let mut rig = Rig::new(pool);
    for (position, is_inside) in [(AHEAD, false), (Vector::y(), true)] {
        rig.show(THING, position);
        rig.pass(0.5);
        assert_eq!((rig.drawn_by(Shader::Water).len(), rig.meshes().len()), (1, 0));
        assert_eq!(rig.list().environment.fog.start_m < 0.0, is_inside);
    }
}
