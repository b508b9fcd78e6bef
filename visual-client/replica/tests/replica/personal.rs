//! Firing, speech, tokens and the delay at which others are drawn.

use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::{Credential, FromClient, ToClient};
use dee_model::look::{Playback, VisualState};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::timeline::{Step, Timeline};
use dee_model::weapon::Weapon;
use dee_replica::{Detail, Event};

use crate::rig::{OTHER, PLAYER, Rig, STANDING, WALL};

fn events(rig: &mut Rig) -> Vec<Event> {
    std::iter::from_fn(|| rig.replica.poll_event()).collect()
}

#[test]
fn a_held_trigger_fires_at_the_weapons_rate_until_its_rounds_are_spent() {
    let mut rig = Rig::new(Detail::Full);
    assert!(!rig.replica.fire(rig.now(), Vector::x()));
    let weapon =
        Weapon { projectile: WALL, speed: 50.0, interval: 0.24, rounds: Some(3), loudness: 0.0, sound: None };
    rig.tell(ToClient::Armed(Some(weapon)));
    let mut pull = |_: &u32| {
        rig.pass(1);
        rig.replica.fire(rig.now(), Vector::x())
    };
    assert_eq!(Vec::from_iter((0..90).filter(&mut pull)), [0, 15, 30]);
    assert_eq!(rig.said().iter().filter(|message| matches!(message, FromClient::Fire(_))).count(), 3);
    assert_eq!(events(&mut rig).len(), 3, "each shot is drawn without waiting for the zone");
}

#[test]
fn a_spoken_line_is_heard_once_however_often_its_speaker_is_shown() {
    let mut rig = Rig::new(Detail::Full);
    let say = |number, began: Time, text: &str| Playback {
        number,
        began,
        timeline: Arc::new(Timeline::Step(Step::Say(text.to_owned()), 4.0)),
    };
    let now = rig.tick().start();
    let playing = vec![say(1, now - Duration::from_secs(9), "Long ago"), say(2, now, "Hello")];
    let visual_state =
        Arc::new(VisualState { name: Some("Zoë".to_owned()), playing, ..VisualState::default() });
    for _ in 0..2 {
        rig.show(OTHER, PLAYER, rig.resting_at(STANDING));
        rig.tell(ToClient::VisualState(OTHER, visual_state.clone()));
    }
    let [Event::Chat(chat)] = &events(&mut rig)[..] else { panic!("one line was said") };
    assert_eq!(chat.to_string(), "Zoë: Hello");
}

#[test]
fn what_begins_to_play_is_added_and_what_has_ended_makes_room_before_what_has_not() {
    let mut rig = Rig::new(Detail::Full);
    rig.show(OTHER, PLAYER, rig.resting_at(STANDING));
    let start = rig.tick().start();
    let play = |rig: &mut Rig, number: u64, after_s: u64, seconds: f64| {
        let timeline = Arc::new(Timeline::Step(Step::Say(number.to_string()), seconds));
        let playing = Playback { number, began: start + Duration::from_secs(after_s), timeline };
        rig.tell(ToClient::Play(OTHER, vec![playing]));
        let visual_state = rig.replica.entity(OTHER).unwrap().visual_state.clone().unwrap();
        Vec::from_iter(visual_state.playing.iter().map(|playing| playing.number))
    };
    assert_eq!(play(&mut rig, 0, 0, 1000.0), [0]);
    for number in 1..100 {
        assert_eq!(play(&mut rig, number, number * 3, 1.0), [0, number]);
    }
    let flood = (100..200).map(|number| play(&mut rig, number, 400, 1000.0)).last();
    assert_eq!(flood, Some(Vec::from_iter(168..200)));
}

#[test]
fn the_password_is_not_sent_again_once_there_is_a_token() {
    let mut rig = Rig::unconnected(Detail::Full);
    rig.replica.set_credential(Credential::Password("secret".to_owned()));
    rig.connect();
    rig.tell(ToClient::Token("token".to_owned(), Time(9)));
    rig.connect();
    let FromClient::Hello(hello) = &rig.said()[0] else { panic!("a connection begins with a hello") };
    assert_eq!(hello.credential, Credential::Token("token".to_owned()));
}

#[test]
fn the_interpolation_delay_follows_the_link() {
    let mut rig = Rig::new(Detail::Full);
    let mut delay_ms_after = |lose_every: u32| {
        for round in 1..=100 {
            rig.pass(3);
            let snapshot = rig.snapshot(None, &[]);
            if round % lose_every != 0 {
                rig.deliver(&snapshot);
            }
        }
        rig.replica.interpolation_delay(rig.now()).as_millis()
    };
    assert_eq!([1000, 10, 1000].map(&mut delay_ms_after), [75, 125, 75]);
}
