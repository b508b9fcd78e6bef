//! A world's look, and its time of day.

use std::sync::Arc;

use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_model::ids::WorldId;
use dee_model::sky::WorldLook;
use dee_model::terrain::Area;
use dee_store::RowKind;
use serde_json::json;

use crate::rig::Rig;

const SETTINGS: &str = r##"
[worlds.main]
sky = "#112233"
sun = { color = "#ffeecc", strength = 2 }
day_length = 240
start_hour = 6
[worlds.cave]
template = true
day_length = 24
[worlds.still]
start_hour = 15
"##;

fn hour(rig: &mut Rig, world: &str) -> f64 {
    (rig.number(&format!("dee.world('{world}'):hour()")) * 1e6).round() / 1e6
}

fn take_looks(rig: &mut Rig) -> Vec<Arc<WorldLook>> {
    rig.to_gateway
        .drain(..)
        .filter_map(|it| if let ToGateway::WorldLook(_, look) = it { Some(look) } else { None })
        .collect()
}

#[test]
fn a_look_is_laid_over_the_declared_one_read_back_and_saved() {
    let mut rig = Rig::with_settings(SETTINGS, "", "");
    let read = "local look = dee.world('main').look return { look.sky, look.sun, look.weather and look.weather.rain }";
    assert_eq!(rig.eval(read), json!(["#112233", { "color": "#ffeecc", "strength": 2 }]));
    rig.eval("dee.world('main').look:set({ sun = { strength = 0.5 }, weather = { rain = 1 } })");
    rig.refuses("dee.world('main').look:set({ sky = '#000000' }) dee.refuse('no')", "no");
    rig.restart();
    assert_eq!(rig.eval(read), json!(["#112233", { "color": "#ffeecc", "strength": 0.5 }, 1]));
    rig.refuses("dee.world('main').look:set({ skye = '#000000' })", "did you mean \"sky\"");
    rig.refuses("dee.world('main').look:set({}, { seconds = -1 })", "\"seconds\"");
    rig.refuses("dee.world('main').look.skye", "did you mean \"sky\"");
}

#[test]
fn a_gateway_hears_a_look_before_its_first_area_and_whenever_it_changes() {
    let mut rig = Rig::with_settings(SETTINGS, "", "");
    rig.eval("dee.world('main').look:set({ sky = '#010101' })");
    assert_eq!(take_looks(&mut rig), []);
    rig.client(ToConceptual::WatchAreas(vec![Area { world: WorldId::MAIN, x: 0, z: 0 }]));
    assert!(matches!(rig.to_gateway[..], [ToGateway::WorldLook(..), ToGateway::Areas(_)]));
    let first = take_looks(&mut rig).remove(0);
    rig.advance(10.0);
    rig.eval(
        "dee.world('main').look:set({ sky = '#020202' }, { seconds = 30 }) dee.world('still'):set_hour(1)",
    );
    let [look] = &take_looks(&mut rig)[..] else { panic!("one look has changed") };
    assert_eq!((look.began, look.seconds, &look.previous), (rig.now, 30.0, &first.atmosphere));
    assert_eq!((look.atmosphere.sky, look.clock.hour(rig.now, Some(240.0))), (Some([2, 2, 2, 255]), 7.0));
}

#[test]
fn the_day_goes_round_from_its_start_and_a_new_length_does_not_jump_the_hour() {
    let mut rig = Rig::with_settings(SETTINGS, "", "");
    rig.advance(200.0);
    rig.restart();
    assert_eq!([hour(&mut rig, "main"), hour(&mut rig, "still")], [2.0, 15.0]);
    rig.save("game.toml", &rig.files["game.toml"].replace("day_length = 240", "day_length = 48")).unwrap();
    assert_eq!(hour(&mut rig, "main"), 2.0);
    rig.advance(4.0);
    rig.files.insert("game.toml".into(), rig.files["game.toml"].replace("day_length = 48", ""));
    rig.restart();
    rig.advance(100.0);
    assert_eq!(hour(&mut rig, "main"), 4.0);
    rig.eval("dee.world('main'):set_hour(23.5)");
    assert_eq!(hour(&mut rig, "main"), 23.5);
    rig.refuses("dee.world('main'):set_hour(25)", "from 0 to 24");
    rig.save("game.toml", &rig.files["game.toml"].replace("start_hour = ", "start_hour = 0.")).unwrap();
    assert_eq!([hour(&mut rig, "main"), hour(&mut rig, "still")], [0.6, 0.15]);
}

#[test]
fn an_instance_s_day_begins_with_it_and_its_sky_ends_with_it() {
    let mut rig = Rig::with_settings(SETTINGS, "", "");
    rig.eval("dee.instance('cave').look:set({ sky = '#000000' })");
    rig.advance(3.0);
    assert_eq!(rig.eval("dee.instance('cave').look.sky"), json!(null));
    assert_eq!([hour(&mut rig, "cave#1"), hour(&mut rig, "cave#2")], [12.0, 9.0]);
    rig.eval("dee.world('cave#1'):destroy() dee.world('cave#2'):destroy()");
    assert_eq!(rig.rows_of(RowKind::Sky), 1);
}
