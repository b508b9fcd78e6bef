//! What a listening node does with a peer that oversteps its credential.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_cluster_protocol::link::NodeProtocol;
use dee_cluster_protocol::message::{Message, ToConceptual};
use dee_model::ids::Term;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_transport::link::{DialError, LinkEvent, LinkIdentity, Links, dial, random_node_id};
use dee_transport::{Authority, KeySeed, RoleCredential};

const NODES: [Role; 5] = [Role::Manager, Role::Conceptual, Role::Dynamic, Role::Gateway, Role::Brain];

fn credential(role: Role) -> RoleCredential {
    RoleCredential::from_pem(
        &Authority::from_secret("a secret of ample length").unwrap().issue(role).unwrap(),
    )
    .unwrap()
}

fn process(proved: Role, claimed: Role) -> LinkIdentity {
    LinkIdentity::new(
        NODE_PROTOCOL_VERSION,
        Peer::new(random_node_id(claimed), "node", claimed),
        Arc::new(credential(proved)),
    )
}

fn listen(identity: &LinkIdentity) -> (Links<NodeProtocol>, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (links, address) = (Links::new(identity.clone()), listener.local_addr().unwrap());
    links.listen(listener, []);
    (links, address)
}

fn refusal(address: SocketAddr, listener: Role, dialler: &LinkIdentity) -> String {
    match dial(address, listener, dialler) {
        Err(DialError::Refused(reason)) => reason,
        Err(error) => panic!("it was not refused: {error}"),
        Ok(_) => panic!("{:?} was let in with a credential for {}", dialler.me, dialler.credential.role()),
    }
}

#[test]
fn a_credential_joins_as_its_own_role_and_no_other() {
    let (_links, manager) = listen(&process(Role::Manager, Role::Manager));
    for (proved, claimed) in NODES.into_iter().flat_map(|proved| NODES.map(|claimed| (proved, claimed))) {
        let dialler = process(proved, claimed);
        if proved != claimed {
            assert!(refusal(manager, Role::Manager, &dialler).contains("cannot be used for"));
        } else if proved != Role::Manager {
            dial(manager, Role::Manager, &dialler).unwrap();
        }
    }
}

#[test]
fn a_gateway_cannot_pose_as_the_manager_to_those_who_dial_it() {
    let (_links, impostor) = listen(&process(Role::Gateway, Role::Manager));
    let reason = refusal(impostor, Role::Manager, &process(Role::Conceptual, Role::Conceptual));
    assert!(reason.contains("another role"), "{reason}");
}

#[test]
fn the_rules_take_links_only_from_gateways_and_brains() {
    let (_links, rules) = listen(&process(Role::Conceptual, Role::Conceptual));
    for role in [Role::Manager, Role::Dynamic, Role::Operator] {
        assert!(refusal(rules, Role::Conceptual, &process(role, role)).contains("takes no link"));
    }
    dial(rules, Role::Conceptual, &process(Role::Brain, Role::Brain)).unwrap();
}

#[test]
fn a_gateway_cannot_take_the_id_of_another_roles_node() {
    let (_links, rules) = listen(&process(Role::Conceptual, Role::Conceptual));
    let mut gateway = process(Role::Gateway, Role::Gateway);
    gateway.me.id = random_node_id(Role::Manager);
    assert!(refusal(rules, Role::Conceptual, &gateway).contains("id"));
}

#[test]
fn a_managers_own_operator_is_nobody_to_another_manager() {
    let (own, operator) = credential(Role::Manager).with_local_operator().unwrap();
    let (_links, own) =
        listen(&LinkIdentity { credential: own.into(), ..process(Role::Manager, Role::Manager) });
    let (_others, other) = listen(&process(Role::Manager, Role::Manager));
    let operator = LinkIdentity { credential: operator.into(), ..process(Role::Operator, Role::Operator) };
    dial(own, Role::Manager, &operator).unwrap();
    assert!(dial(other, Role::Manager, &operator).is_err());
}

#[test]
fn a_gateways_save_ends_its_link_and_never_reaches_the_core() {
    let (mut links, rules) = listen(&process(Role::Conceptual, Role::Conceptual));
    let (mut link, _) = dial(rules, Role::Conceptual, &process(Role::Gateway, Role::Gateway)).unwrap();
    link.queue(&Message::from(ToConceptual::Saves(Term(1), Vec::new())));
    link.flush().unwrap();
    let mut events = VecDeque::new();
    tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(poll_fn(|cx| {
        let before = events.len();
        links.poll(cx, false, &mut events);
        if events.len() > before {
            cx.waker().wake_by_ref();
        }
        if events.len() < 2 { Poll::Pending } else { Poll::Ready(()) }
    }));
    assert!(matches!(events.make_contiguous(), [LinkEvent::Up(_), LinkEvent::Down(_)]));
}

#[test]
fn the_players_key_goes_from_the_rules_to_gateways_alone() {
    let (_links, manager) = listen(&process(Role::Manager, Role::Manager));
    let given = |role, key: Option<&KeySeed>| {
        let dialler = process(role, role);
        key.into_iter().for_each(|key| _ = dialler.players_key.set(key.clone()));
        dial(manager, Role::Manager, &dialler).unwrap().1.players_key.map(|key| key.to_hex())
    };
    let key = KeySeed::random();
    assert_eq!(given(Role::Gateway, Some(&KeySeed::random())), None);
    assert_eq!(given(Role::Conceptual, Some(&key)), None);
    assert_eq!(given(Role::Gateway, None), Some(key.to_hex()));
    assert_eq!(
        [Role::Dynamic, Role::Brain, Role::Operator].map(|role| given(role, None)),
        [None, None, None]
    );
}

#[test]
fn a_gateway_cannot_move_the_clusters_clock() {
    let manager = process(Role::Manager, Role::Manager);
    let (_links, address) = listen(&manager);
    let far_off: Time = manager.clock.now() + Duration::from_secs(365 * 86_400);
    let ahead = |role| {
        let dialler = process(role, role);
        dialler.clock.catch_up(far_off);
        dialler.clock.now();
        dial(address, Role::Manager, &dialler).map(drop)
    };
    assert!(matches!(ahead(Role::Gateway), Err(DialError::Unreachable(_))));
    dial(address, Role::Manager, &process(Role::Dynamic, Role::Dynamic)).unwrap();
    ahead(Role::Gateway).unwrap();
    assert!(manager.clock.now() < far_off);
    ahead(Role::Conceptual).unwrap();
    assert!(manager.clock.now() >= far_off);
}
