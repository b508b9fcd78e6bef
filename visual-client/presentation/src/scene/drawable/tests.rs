use dee_model::ids::{EntityId, TypeId};
use dee_model::look::{FieldTest, LookState, Playback, StateCondition, Visual, VisualState};
use dee_model::space::Vector;
use dee_model::timeline::{Ease, Step, Timeline};

use super::*;

const START: Time = Time(100_000_000);

fn rise() -> Timeline {
    Timeline::Step(Step::Move(Vector::y(), Ease::Linear), 1.0)
}

fn chest() -> Drawable {
    let look = |model: &str| Look { model: Some(model.into()), ..Default::default() };
    let open = LookState {
        when: StateCondition::Field("open".into(), FieldTest::Truthy),
        look: look("open"),
        clip: None,
        play: Some(rise()),
        gaits: Vec::new(),
    };
    let type_visuals =
        TypeVisuals::new(&Visual { look: look("shut"), states: vec![open], ..Default::default() }, None);
    let body = Body::extra(EntityId(1), TypeId(0), Pose::default());
    Drawable::new(&body, type_visuals.into(), &Default::default())
}

fn height_after(drawable: &Drawable, seconds: f64) -> f32 {
    let now = START + std::time::Duration::from_secs_f64(seconds);
    drawable.playbacks.effect(now).transform.translation.y
}

#[test]
fn a_state_animates_for_those_who_see_it_begin_and_has_finished_for_a_latecomer() {
    let (mut early, mut late) = (chest(), chest());
    early.show(Default::default(), START);
    early.stale = false;
    for drawable in [&mut early, &mut late] {
        drawable.show(LookInputs { states: vec![0], ..Default::default() }, START);
    }
    assert_eq!((early.stale, early.resolved_look().model), (true, Some("open")));
    assert_eq!([height_after(&early, 0.25), height_after(&late, 0.25)], [0.25, 1.0]);
    late.show(Default::default(), START);
    assert_eq!((height_after(&late, 1.0), late.resolved_look().model), (0.0, Some("shut")));
}

#[test]
fn a_timeline_that_is_told_of_twice_plays_once_and_rebuilds_nothing() {
    let mut drawable = chest();
    let playing = vec![Playback { number: 1, began: START, timeline: rise().into() }];
    let visual_state = Some(Arc::new(VisualState { playing, ..Default::default() }));
    for _ in 0..2 {
        drawable.stale = false;
        drawable.show(LookInputs { visual_state: visual_state.clone(), ..Default::default() }, START);
    }
    assert_eq!((height_after(&drawable, 0.5), drawable.stale), (0.5, false));
}
