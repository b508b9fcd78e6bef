//! A player's camera, and timelines that several actors share.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_model::camera::{CameraMode, CameraSettings};

use crate::rig::Rig;

#[test]
fn a_camera_is_saved_and_a_new_connection_joins_its_timeline() {
    let mut rig = Rig::new("", "");
    rig.join(1, "ada");
    let began = rig.now;
    rig.eval("local c = dee.camera(dee.player('ada')) c:set({ mode = 'top', fov = 40 }) c:set({ fov = false }) c:play({ { wait = 5 } })");
    rig.refuses("dee.camera(dee.spawn('crate')):set({ mode = 'top' })", "only a player's avatar");
    let top = ToClient::Camera(CameraSettings { mode: Some(CameraMode::Top), ..CameraSettings::default() });
    for (session, is_playing) in [(2, true), (3, false)] {
        rig.advance(4.0);
        rig.restart();
        rig.connect(1, "ada", session, false);
        let sent = rig.take_client_messages(1);
        assert!(sent.contains(&top));
        assert_eq!(
            sent.iter().any(|it| matches!(it, ToClient::CameraPlay(it) if it.began == began)),
            is_playing
        );
    }
}

#[test]
fn the_parts_of_a_play_begin_together_or_not_at_all() {
    let mut rig = Rig::new(
        "",
        "dee.place('a', 'crate', { at = { 0, 1, 0 } }) dee.place('b', 'crate', { at = { 3, 1, 0 } })",
    );
    rig.join(1, "ada");
    let play = |last: &str| {
        format!(
            "return dee.play({{ {{ actor = dee.find('a'), move = {{ 1, 0, 0 }}, seconds = 2 }}, {{ together = {{
               {{ actor = dee.find('b'), scale = 2, seconds = 1 }}, {{ actor = {last}, shake = 0.2, seconds = 1 }} }} }} }})"
        )
    };
    rig.eval(&format!("pcall(function() {} end)", play("dee.find('a')")));
    let began = rig.now;
    assert_eq!(rig.number(&play("dee.player('ada')")), 3.0);
    assert!(
        rig.take_client_messages(1)
            .iter()
            .any(|it| matches!(it, ToClient::CameraPlay(it) if it.began == began))
    );

    rig.advance(1.0);
    let crates = vec![rig.id("a"), rig.id("b")];
    rig.client(ToConceptual::Subscribe(crates));
    let states = rig
        .to_gateway
        .iter()
        .find_map(|it| if let ToGateway::VisualState(all) = it { Some(all) } else { None });
    let playing = Vec::from_iter(states.unwrap().iter().flat_map(|(_, state)| &state.playing));
    assert_eq!(Vec::from_iter(playing.iter().map(|it| it.began)), [began; 2]);
    assert_eq!(playing[1].timeline.seconds(), 3.0);
}
