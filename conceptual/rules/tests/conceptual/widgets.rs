//! Reading what `draw` returns, and the mistakes in it.

use dee_model::theme::ThemeColor;
use dee_model::value::Value;
use dee_model::widget::{Amount, InputControl, Length, Paint, WidgetKind};

use crate::rig::assert_contains;
use crate::screens::opened;

/// The line of the game's file at which the body of `draw` begins.
const FIRST_LINE: usize = 13;

#[test]
fn widgets_are_read_with_their_defaults() {
    let (mut rig, mut client, ada) = opened(
        "return { tabs = { { title = 'One', padding = { 4, 2 }, width = '50%', background = 'panel', column = {
           false, nil, 7,
           { meter = true, field = 'coins', max = 'score' },
           { button = true, verb = 'add', size = 20 },
           { choice = 'with', options = { 'red', { label = 'Box', value = box } }, verb = 'add' },
           { slot = dee.find('post'), size = 40, content = { text = 'x' }, press = { verb = '$close' } },
           { row = me.notes },
         } } } }",
    );
    rig.eval("dee.player('ada').notes = { 'a', { text = 'b' } }");
    assert_eq!(client.read(&mut rig).unwrap(), "7|Add|x|a|b");
    let (root, target) = (&client.0["s"].root, rig.id("box"));
    assert_eq!(root.kind, WidgetKind::Tabs(vec!["One".into()]));
    let style = root.children[0].style.as_ref().unwrap();
    assert_eq!((style.padding, style.width), (Some([4.0, 2.0]), Some(Length::Percent(50.0))));
    assert_eq!(style.background, Some(Paint::Theme(ThemeColor::Panel)));
    let [_, meter, button, choice, slot, _] = &root.children[0].children[..] else { panic!("{root:?}") };
    let WidgetKind::Meter(meter) = &meter.kind else { panic!() };
    assert!(matches!(&meter.max, Amount::Field(max) if max.entity == ada && max.field == "score"));
    let call = button.calls().next().unwrap();
    assert_eq!((call.target, &*call.open_args[0].name), (target, "with"));
    assert_eq!(button.style.as_ref().unwrap().text_size, Some(20.0));
    let WidgetKind::Input(input) = &choice.kind else { panic!() };
    let options = vec![("red".into(), "red".into()), ("Box".into(), Value::Entity(target))];
    assert_eq!((&input.control, &input.value), (&InputControl::Choice(options), &"red".into()));
    assert_eq!(slot.style.as_ref().unwrap().height, Some(Length::Units(40.0)));
    assert_eq!(slot.calls().next().unwrap().args, [("screen".to_owned(), "s".into())]);
}

#[test]
fn a_mistake_is_logged_with_its_line_and_shown_as_a_notice() {
    for (widget, message) in [
        (
            "{ text = 'a', colour = 'bad' }",
            "column[2]: this text has no key \"colour\"; did you mean \"color\"?",
        ),
        ("{ buton = 'a', verb = 'add' }", "there is no widget \"buton\"; did you mean \"button\"?"),
        ("{ text = 'a', row = {} }", "this has both \"row\" and \"text\""),
        ("{ 'a', 'b' }", "a list of widgets goes in"),
        ("{ row = { 'a', gap = 2 } }", "cannot have the key \"gap\""),
        ("{ button = 'a', verb = 'ad' }", "has no verb \"ad\"; did you mean \"add\"?"),
        ("{ button = 'a' }", "a button needs a \"verb\""),
        ("{ button = 'a', verb = 'add', args = { wit = me } }", "add has no argument \"wit\"; did you mean"),
        ("{ slot = box, verb = 'add' }", "add has no argument \"dragged\""),
        ("{ image = 'none.png' }", "none.png"),
        ("{ model = 'thin' }", "did you mean \"thing\"?"),
        ("{ text = '', field = 'notes' }", "Player.notes is not visible"),
        ("{ meter = true, field = 'coin' }", "did you mean \"coins\"?"),
        ("{ text = 'a', color = 'acent' }", "did you mean \"accent\"?"),
        ("{ text = 'a', gap = 0 / 0 }", "NaN"),
        ("{ text = function() end }", "text cannot be a function"),
        ("{ compass = true, marks = { { every = 'Thin' } } }", "column[2].marks[1]: there is no entity type"),
        ("{ text = ('x'):rep(300000) }", "at most 262144 bytes"),
        ("(function() local w = { row = {} } w.row[1] = w return w end)()", "nest at most 16 deep"),
        ("{ row = { ('x'):rep(3000):byte(1, -1) } }", "at most 2000 widgets"),
        ("(function() box.n = 1 end)()", "read-only"),
        ("{ text = box.missing }", "has no field \"missing\""),
    ] {
        let (mut rig, mut client, _) = opened(&format!("return {{ column = {{ 'Fine',\n{widget},\n}} }}"));
        assert_contains(&client.read(&mut rig).unwrap(), "cannot be shown");
        let error = rig.rules.take_errors().concat();
        assert_contains(&error, &format!("rules/game.lua:{}: ", FIRST_LINE + 1));
        assert_contains(&error, message);
        assert_contains(&error, "(in screen s)");
    }
}

#[test]
fn a_screen_recovers_when_the_cause_of_its_mistake_goes() {
    let (mut rig, mut client, _) = opened("local n = box.n while n == 1 do end return n");
    rig.eval("dee.find('box').n = 1");
    assert_contains(&client.read(&mut rig).unwrap(), "cannot be shown");
    rig.eval("dee.find('box').n = 2");
    assert_eq!(client.read(&mut rig).unwrap(), "2");
}
