//! Physics on a border and on a corner, against the same scene on one node.

use std::path::Path;
use std::time::Duration;

use dee_compiler::Folder;
use dee_sim::borders::{Measurement, Recording, Scene, Site, evaluate, record};
use dee_sim::{Cluster, Options};

fn play(scene: Scene, site: Site, dynamic_nodes: usize, border_delay: Duration) -> Recording {
    let game = Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/benchmarks/borders");
    let options = Options { dynamic_nodes, checkerboard: false, border_delay, ..Options::default() };
    let mut cluster = Cluster::start(Folder::read(&game).unwrap(), options).unwrap();
    let recording = record(&mut cluster, scene, site, dynamic_nodes).unwrap();
    assert_eq!(cluster.take_script_errors(), Vec::<String>::new());
    recording
}

fn assert_seamless(scene: Scene) {
    let verdicts = [Site::Border, Site::Corner].map(|site| {
        let reference = scene.needs_reference().then(|| play(scene, site, 1, Duration::ZERO));
        let run = play(scene, site, site.nodes(), Duration::from_millis(1));
        (site, evaluate(scene, &run, &reference.unwrap_or_default()))
    });
    println!("{verdicts:?}");
    assert!(
        verdicts.iter().all(|(_, measures)| !measures.is_empty() && measures.iter().all(Measurement::holds))
    );
}

#[test]
fn balls_of_unequal_mass_collide_as_on_one_node() {
    assert_seamless(Scene::Balls);
}

#[test]
fn a_stack_stands_and_sleeps() {
    assert_seamless(Scene::Stack);
}

#[test]
fn a_pyramid_stands_and_sleeps() {
    assert_seamless(Scene::Pyramid);
}

#[test]
fn a_thousand_poured_boxes_all_come_to_rest_shared_between_nodes() {
    assert_seamless(Scene::Pour);
}

#[test]
fn a_rolling_ball_keeps_its_path() {
    assert_seamless(Scene::RollingBall);
}

#[test]
fn a_swinging_chain_keeps_its_path() {
    assert_seamless(Scene::Chain);
}

#[test]
fn a_sleeping_stack_stays_put_when_its_zones_are_moved_reloaded_or_drained() {
    assert_seamless(Scene::Sleeper);
}

#[test]
fn the_checks_fail_a_run_that_goes_another_way_or_crosses_no_border() {
    for scene in [Scene::Balls, Scene::Stack, Scene::RollingBall, Scene::Chain] {
        let elsewhere = play(scene, Site::Corner, 1, Duration::ZERO);
        assert!(!evaluate(scene, &play(scene, Site::Border, 2, Duration::ZERO), &elsewhere)[0].holds());
        assert!(scene == Scene::Chain || !evaluate(scene, &elsewhere, &elsewhere)[0].holds());
    }
}
