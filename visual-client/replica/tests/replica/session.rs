//! Verbs and notices take effect once, whatever happens to the connection.

use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_VERBS_IN_FLIGHT};
use dee_client_protocol::message::{FromClient, Hello, Notice, Reply, ToClient};
use dee_model::value::Value;
use dee_replica::{Detail, Event, MAX_WAITING_VERBS};

use crate::rig::{OTHER, Rig};

fn verbs_sent(rig: &mut Rig) -> Vec<u64> {
    let number = |message| if let FromClient::Act(act) = message { Some(act.number) } else { None };
    rig.said().into_iter().filter_map(number).collect()
}

fn events(rig: &mut Rig) -> Vec<Event> {
    std::iter::from_fn(|| rig.replica.poll_event()).collect()
}

fn reply(number: u64) -> Reply {
    Reply { number, refusal: None }
}

#[test]
fn a_session_resumes_only_once_it_has_been_let_in() {
    let mut rig = Rig::unconnected(Detail::Full);
    rig.replica.connected(rig.now());
    rig.connect();
    assert!(matches!(rig.said()[..], [FromClient::Hello(Hello { resuming: false, .. })]));
    rig.replica.connected(rig.now());
    assert!(matches!(rig.said()[..], [FromClient::Hello(Hello { resuming: true, .. })]));
}

#[test]
fn a_verb_lost_with_its_connection_is_resent_and_answered_once() {
    let mut rig = Rig::new(Detail::Full);
    let [first, second] = ["buy", "sell"].map(|verb| rig.replica.act(OTHER, verb, Vec::new()));
    assert_eq!(verbs_sent(&mut rig), [first, second]);
    rig.tell(ToClient::Reply(reply(first)));
    rig.replica.disconnected(rig.now());
    let third = rig.replica.act(OTHER, "leave", Vec::new());
    assert_eq!(rig.said(), []);

    rig.connect();
    assert_eq!(verbs_sent(&mut rig), [second, third]);
    assert!(!rig.replica.settled());
    [first, second, second, third].into_iter().for_each(|number| rig.tell(ToClient::Reply(reply(number))));
    assert_eq!(events(&mut rig), [first, second, third].map(|number| Event::Reply(reply(number))));
    assert!(rig.replica.settled());
}

#[test]
fn verbs_never_run_further_ahead_of_the_oldest_than_the_rules_remember() {
    let mut rig = Rig::new(Detail::Full);
    let window = MAX_VERBS_IN_FLIGHT as u64;
    (0..window + 5).for_each(|_| _ = rig.replica.act(OTHER, "poke", Vec::new()));
    assert_eq!(verbs_sent(&mut rig), Vec::from_iter(1..=window));
    rig.tell(ToClient::Reply(reply(2)));
    assert!(verbs_sent(&mut rig).is_empty());
    rig.tell(ToClient::Reply(reply(1)));
    assert_eq!(verbs_sent(&mut rig), [window + 1, window + 2]);
}

#[test]
fn a_verb_past_a_limit_is_refused_without_being_sent() {
    let mut rig = Rig::new(Detail::Full);
    let speech = vec![("text".to_owned(), Value::Text("a".repeat(MAX_CLIENT_MESSAGE_BYTES)))];
    let oversized = rig.replica.act(OTHER, "say", speech);
    assert_eq!(rig.said(), []);
    let last = (0..=MAX_WAITING_VERBS).fold(0, |_, _| rig.replica.act(OTHER, "poke", Vec::new()));
    let refused = events(&mut rig).into_iter().map(|event| match event {
        Event::Reply(Reply { number, refusal: Some(_) }) => number,
        other => panic!("{other:?}"),
    });
    assert_eq!(refused.collect::<Vec<_>>(), [oversized, last]);
}

#[test]
fn a_notice_sent_again_is_acknowledged_again_but_told_once() {
    let mut rig = Rig::new(Detail::Full);
    let notice = |number, line: &str| ToClient::Notice(number, Notice::Tell(line.to_owned()));
    rig.tell(notice(4, "Hello."));
    rig.connect();
    rig.said();
    rig.tell(notice(4, "Hello."));
    assert_eq!(rig.said(), [FromClient::AckNotices(4)]);
    rig.tell(notice(5, "Hello."));
    assert_eq!(rig.said(), [FromClient::AckNotices(5)]);
    assert_eq!(events(&mut rig), vec![Event::Told("Hello.".to_owned()); 2]);
}

#[test]
fn a_menu_and_the_overlay_are_asked_for_again_on_a_new_connection() {
    let mut rig = Rig::new(Detail::Full);
    rig.replica.ask_menu(OTHER);
    rig.replica.set_overlay(true);
    rig.connect();
    assert_eq!(rig.said()[1..], [FromClient::Menu(OTHER), FromClient::Overlay(true)]);
}
