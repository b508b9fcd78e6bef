//! The driver against a scripted gateway, over real QUIC.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use dee_client_protocol::CLIENT_PROTOCOL;
use dee_client_protocol::message::{FromClient, ToClient};
use dee_connection::{Driver, Gateways, GuestTokens, JoinError, KnownServers, Server};
use dee_model::fingerprint::Fingerprint;
use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::wire;
use dee_replica::ConnectionState;
use dee_transport::{CloseReason, Endpoint, Event, Identity, Trust};

const AVATAR: EntityId = EntityId(1);

/// A gateway that welcomes anyone, and hangs up when `judge` says to. It returns what it heard once it refuses.
fn gateway(
    mut judge: impl FnMut(&FromClient) -> Option<CloseReason> + Send + 'static,
) -> (Server, JoinHandle<Vec<FromClient>>) {
    let identity = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap();
    let mut endpoint = Endpoint::listen(CLIENT_PROTOCOL, ([127, 0, 0, 1], 0).into(), &identity).unwrap();
    let server = Server { address: endpoint.address().unwrap(), trust: identity.fingerprint().into() };
    let welcome = wire::encode(&ToClient::Welcome { avatar: AVATAR, catalog: Arc::default(), now: Time(0) });
    let serve = move || {
        let (mut heard, mut refused) = (Vec::new(), false);
        while !refused {
            endpoint.wait(Duration::from_secs(1));
            endpoint.receive();
            while let Some(event) = endpoint.poll() {
                let Event::Message(id, bytes) = event else { continue };
                let message = wire::decode(&bytes).unwrap();
                if matches!(message, FromClient::CanMove(_)) {
                    continue;
                } else if let Some(ending) = judge(&message) {
                    refused = matches!(ending, CloseReason::Refused(_));
                    endpoint.close(id, ending);
                } else if matches!(message, FromClient::Hello(_)) {
                    endpoint.send_message(id, &welcome);
                }
                heard.push(message);
            }
            endpoint.flush();
        }
        heard
    };
    (server, thread::spawn(serve))
}

#[test]
fn a_dropped_line_is_dialled_again_and_the_verb_resent() {
    let mut endings =
        vec![CloseReason::Refused("enough".to_owned()), CloseReason::Lost("restarting".to_owned())];
    let (server, gateway) = gateway(move |message| endings.pop_if(|_| matches!(message, FromClient::Act(_))));
    let driver = Driver::start("ada", server).unwrap();
    driver.with(|replica, _| replica.act(AVATAR, "buy", Vec::new()));
    let heard = gateway.join().unwrap();
    let [FromClient::Hello(first), sent, FromClient::Hello(second), resent] = &heard[..] else {
        panic!("{heard:?}")
    };
    assert!(first.session == second.session && second.resuming);
    assert_eq!(sent, resent);
}

#[test]
fn quitting_tells_the_server() {
    let (server, gateway) =
        gateway(|message| (*message == FromClient::Quit).then(|| CloseReason::Refused(String::new())));
    let driver = Driver::start("ada", server).unwrap();
    assert_eq!(driver.state(), ConnectionState::Connected);
    drop(driver);
    assert_eq!(gateway.join().unwrap().last(), Some(&FromClient::Quit));
}

#[test]
fn a_refusal_is_passed_on_with_its_reason() {
    let (server, _) = gateway(|_| Some(CloseReason::Refused("this game has no avatar".to_owned())));
    let error = Driver::start("ada", server).err().unwrap();
    assert!(
        matches!(&error, JoinError::Refused(_, reason) if reason == "this game has no avatar"),
        "{error}"
    );
}

#[test]
fn a_port_where_nothing_answers_says_how_to_start_a_server() {
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let fingerprint = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap().fingerprint();
    let error =
        Driver::start("ada", Server { address: silent.local_addr().unwrap(), trust: fingerprint.into() })
            .err()
            .unwrap();
    assert!(error.to_string().contains("start one with `dee run`"), "{error}");
}

#[test]
fn a_player_whose_gateway_goes_away_resumes_on_the_next() {
    let on_verb = |ending: CloseReason| {
        move |message: &FromClient| matches!(message, FromClient::Act(_)).then(|| ending.clone())
    };
    let (failing, _) = gateway(on_verb(CloseReason::Lost("stopping".to_owned())));
    let (spare, heard) = gateway(on_verb(CloseReason::Refused("enough".to_owned())));
    let driver = Driver::start("ada", Gateways::new(&[failing, spare]).unwrap()).unwrap();
    driver.with(|replica, _| replica.act(AVATAR, "buy", Vec::new()));
    assert!(
        matches!(&heard.join().unwrap()[..], [FromClient::Hello(hello), FromClient::Act(_)] if hello.resuming)
    );
}

#[test]
fn a_server_is_believed_once_and_a_changed_certificate_is_a_warning() {
    let (folder, (server, _)) = (tempfile::tempdir().unwrap(), gateway(|_| None));
    let (file, address) = (folder.path().join("known"), server.address.to_string());
    for _ in 0..2 {
        assert_eq!(KnownServers::open(&file).unwrap().recognise(&address).unwrap(), server);
    }
    std::fs::write(&file, format!("\u{feff}{address} {}\r\n", "ab".repeat(32))).unwrap();
    let mut known = KnownServers::open(&file).unwrap();
    let warning = known.recognise(&address).unwrap_err();
    assert!(matches!(warning, JoinError::Changed { .. }), "{warning}");
    let Trust::Pinned(shown) = server.trust else { panic!() };
    known.accept(&address, shown).unwrap();
    assert_eq!(known.recognise(&address).unwrap(), server);
}

#[test]
fn trusting_one_certificate_does_not_pin_another_that_answers_next() {
    let (folder, (impostor, _)) = (tempfile::tempdir().unwrap(), gateway(|_| None));
    let (file, address, accepted) =
        (folder.path().join("known"), impostor.address.to_string(), "cd".repeat(32));
    KnownServers::open(&file).unwrap().accept(&address, accepted.parse().unwrap()).unwrap();
    for _ in 0..2 {
        let warning = KnownServers::open(&file).unwrap().recognise(&address).unwrap_err();
        assert!(matches!(&warning, JoinError::Changed { before, .. } if *before == accepted), "{warning}");
    }
}

#[test]
fn a_guests_token_goes_only_to_its_server_and_follows_an_accepted_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let [first, other, renewed] = ["ab", "cd", "ef"].map(|it| it.repeat(32).parse::<Fingerprint>().unwrap());
    let token = |server: Fingerprint| GuestTokens::in_folder(folder.path()).get(&server.into()).unwrap();
    let mut known = KnownServers::open(&folder.path().join("known")).unwrap();
    known.accept("example.org", first).unwrap();
    let saved = token(first);
    assert!(token(first) == saved && token(other) != saved);
    known.accept("example.org", renewed).unwrap();
    assert!(token(renewed) == saved);
}
