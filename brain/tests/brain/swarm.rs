//! A swarm over real QUIC, against a gateway that does the least that lets it play.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use dee_brain::{Server, SwarmError, SwarmHandle, SwarmOptions, SwarmReport, percentile, run_swarm};
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{FromClient, Reply, ToClient};
use dee_client_protocol::snapshot::SnapshotWriter;
use dee_model::ids::EntityId;
use dee_model::input::PlayerState;
use dee_model::time::{Tick, Time};
use dee_model::wire;
use dee_transport::{CloseReason, Endpoint, Event, Identity};

const BOTS: usize = 7;

#[derive(Default)]
struct Heard {
    /// The heading that each bot first walked in.
    headings: BTreeMap<String, u16>,
    quits: BTreeSet<String>,
}

/// Plays until every bot has walked and `verbs` have been used. `hello` may turn a bot away.
fn play(
    seed: u64,
    verbs: usize,
    hello: impl Fn(&str) -> Option<CloseReason>,
) -> (Result<SwarmReport, SwarmError>, Heard) {
    let identity = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap();
    let mut endpoint = Endpoint::listen(CLIENT_PROTOCOL, ([127, 0, 0, 1], 0).into(), &identity).unwrap();
    let server = Server { address: endpoint.address().unwrap(), trust: identity.fingerprint().into() };
    let verb = Some("wave".to_owned());
    let options = SwarmOptions { count: BOTS, seed, measure: Duration::MAX, verb, ..Default::default() };
    let (control, mut heard, mut names, mut used) =
        (SwarmHandle::default(), Heard::default(), BTreeMap::new(), 0);
    let remote = control.clone();
    let swarm = thread::spawn(move || run_swarm(&options, &[server], &remote));
    while !swarm.is_finished() {
        endpoint.wait(Duration::from_millis(10));
        endpoint.receive();
        while let Some(event) = endpoint.poll() {
            match event {
                Event::Message(id, bytes) => match wire::decode(&bytes).unwrap() {
                    FromClient::Hello(it) if let Some(ending) = hello(&it.name) => endpoint.close(id, ending),
                    FromClient::Hello(it) => {
                        let welcome = ToClient::Welcome {
                            avatar: EntityId(id.0),
                            catalog: Arc::default(),
                            now: Time(0),
                        };
                        endpoint.send_message(id, &wire::encode(&welcome));
                        names.insert(id, it.name);
                    }
                    FromClient::Act(act) => {
                        assert_eq!(act.target, EntityId(id.0));
                        used += usize::from(control.is_measuring());
                        let reply = ToClient::Reply(Reply { number: act.number, refusal: None });
                        endpoint.send_message(id, &wire::encode(&reply));
                    }
                    FromClient::CanMove(_) => {}
                    FromClient::Quit => {
                        heard.quits.insert(names[&id].clone());
                        endpoint.close(id, CloseReason::Refused(String::new()));
                    }
                    other => panic!("{other:?}"),
                },
                Event::Datagram(id, bytes) => {
                    if let Some(input) = InputPacket::decode(&bytes).unwrap().inputs.first() {
                        heard.headings.entry(names[&id].clone()).or_insert(input.heading);
                    }
                }
                _ => {}
            }
        }
        for (&id, _) in names.iter().filter(|(_, name)| !heard.headings.contains_key(*name)) {
            let snapshot = SnapshotWriter::new(1, Tick(0), Default::default(), Some(&PlayerState::default()));
            endpoint.send_datagram(id, snapshot.finish());
        }
        endpoint.flush();
        if control.is_measuring() && heard.headings.len() == names.len() && used >= verbs {
            control.stop();
        }
    }
    (swarm.join().unwrap(), heard)
}

#[test]
fn bots_join_by_name_walk_their_own_ways_use_their_verb_and_quit() {
    let (report, heard) = play(1, 2, |_| None);
    let report = report.unwrap();
    assert_eq!((report.connected, report.disconnects), (BOTS, 0));
    assert!(report.up_bytes_per_player_second > 0.0 && report.verb_ms_p99.is_some());
    assert_eq!(heard.quits, (1..=BOTS).map(|number| format!("bot{number}")).collect());
    assert_eq!(heard.headings.values().collect::<BTreeSet<_>>().len(), BOTS);
}

#[test]
fn a_bot_that_is_turned_away_is_not_counted_as_connected() {
    let (report, _) = play(1, 0, |name| name.ends_with('3').then(|| CloseReason::Refused("full".to_owned())));
    assert_eq!(report.unwrap().connected, BOTS - 1);
}

#[test]
fn a_swarm_that_is_all_turned_away_fails_with_the_reason() {
    let (report, _) = play(1, 0, |_| Some(CloseReason::Refused("this game has no avatar".to_owned())));
    assert!(report.unwrap_err().to_string().ends_with("this game has no avatar"));
}

#[test]
fn a_percentile_is_a_value_that_occurred() {
    let values: Vec<f64> = (1..=200).map(f64::from).collect();
    assert_eq!([0.5, 0.99, 1.0].map(|share| percentile(&values, share)), [100.0, 198.0, 200.0].map(Some));
    assert_eq!(percentile(&[], 0.5), None);
}
