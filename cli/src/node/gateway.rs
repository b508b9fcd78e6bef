//! The gateway's shell: its clients' ports, read once a tick.

use std::fs;
use std::path::Path;
use std::task::{self, Poll};
use std::time::Duration;

use anyhow::{Context, Result};
use dee_admin_protocol::cluster::{ClientLink, NodeReport};
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_client_protocol::message::FromClient;
use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_connection::Server;
use dee_gateway::{ClientOutput, Gateway};
use dee_model::node::{Peer, Role, WebAddress};
use dee_model::time::{TICK_SECONDS, Tick, Time};
use dee_model::wire;
use dee_operator::Access;
use dee_transport::link::LinkEvent;
use dee_transport::webtransport::Certificates;
use dee_transport::{BUFFER_BYTES, CloseReason, Endpoint, Event, Identity, Traffic, WebSocketEndpoint};

use super::client_ports::ClientPorts;
use super::players_api::{self, RulesRelay};
use super::process::NodeProcess;
use super::shell::Shell;
use super::shell_metrics::ShellMetrics;
use super::{addresses, browsers, http, players_key};
use crate::args::{LOOPBACK, NodeArgs};

const WARNING_INTERVAL: Duration = Duration::from_secs(60);
/// Handshakes are given only the time that keeps the load under this.
const HANDSHAKE_LOAD_CEILING: f32 = 0.95;

pub(super) fn run(node: NodeProcess<'_>) -> Result<()> {
    let NodeArgs { world, listen, advertise, cluster, .. } = node.args();
    let files = cluster.tls_cert.as_deref().zip(cluster.tls_key.as_deref());
    let named = files.map(|(certificate, key)| read_identity(certificate, key)).transpose()?;
    let access = Access::for_node(world, Role::Gateway)?;
    let seed = players_key::fetch(&node, &access)?;
    let (pinned, certificates) = (Identity::from_seed(&seed)?, Certificates::new(&seed));
    let webtransport = browsers::webtransport_options(cluster, certificates.clone())?;
    let endpoint = Endpoint::listen_as(CLIENT_PROTOCOL, *listen, &pinned, named.as_ref(), Some(webtransport));
    let mut endpoint = endpoint.map_err(addresses::cannot_listen(*listen, "--listen"))?;
    if let Err(error) = endpoint.request_buffers(BUFFER_BYTES) {
        tracing::warn!("{error}");
    }
    endpoint.limit_each_address(cluster.connections_per_address);
    let listener = addresses::listen(cluster.serving.web.unwrap_or(LOOPBACK), "--web")?;
    let (mut play, mut web) = (endpoint.address()?, listener.local_addr()?);
    let itself = Server { address: addresses::reachable_locally(play), trust: pinned.fingerprint().into() };
    // A supervisor's gateways are on the manager's host, wherever a command reaches that.
    if !node.args().supervised {
        play = addresses::advertised(play, *advertise, &access.hosts)?;
        let host = advertise.filter(|_| !web.ip().is_loopback()).map(|address| (address.ip(), 0).into());
        web = addresses::advertised(web, host, &access.hosts)?;
    }
    let web = WebAddress { address: web, tls: named.is_some() };
    let mut core = Gateway::new();
    core.set_address(play);
    let public = cluster.serving.advertise_web.as_ref();
    core.set_page_url(public.map_or_else(|| web.to_string(), |origin| format!("{origin}/")));
    let me = Peer {
        play: Some(play),
        web: Some(web),
        fingerprint: Some(pinned.fingerprint()),
        ..node.me(Role::Gateway, "")
    };
    let (api, relay) = players_api::connect(me.id, itself);
    let websockets = WebSocketEndpoint::new(CLIENT_PROTOCOL, endpoint.address_limit())?;
    let browsers = browsers::config(cluster, endpoint.address()?, certificates, websockets.acceptor());
    let routes = dee_web::player_routes(api, browsers);
    http::serve_players(listener, node.serving(), routes, named.as_ref(), cluster)?;
    let links = node.join(&access, access.credentials(me))?;
    node.serve(
        GatewayShell {
            core,
            ports: ClientPorts::new(endpoint, websockets),
            relay,
            last_read: Tick::default(),
            warned_at: Time::default(),
        },
        links,
    )
}

fn read_identity(certificate: &Path, key: &Path) -> Result<Identity> {
    let read =
        |path: &Path| fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
    Identity::from_pem(&format!("{}\n{}", read(certificate)?, read(key)?))
        .with_context(|| format!("cannot use {} with {}", certificate.display(), key.display()))
}

struct GatewayShell {
    core: Gateway,
    ports: ClientPorts,
    relay: RulesRelay,
    last_read: Tick,
    warned_at: Time,
}

impl GatewayShell {
    fn handle_event(&mut self, now: Time, event: Event, out: &mut Outbox) {
        match event {
            Event::Connected(id) => {
                self.core.client_connected(now, id, self.ports.peer(id).map(|peer| peer.ip().to_canonical()))
            }
            Event::Datagram(id, datagram) => self.core.client_datagram(now, id, &datagram, out),
            Event::Backlog(id, bytes) => self.core.set_backlog(id, bytes),
            Event::Message(id, message) => match wire::decode::<FromClient>(&message) {
                Ok(message) => self.core.client_message(now, id, message, out),
                Err(error) => {
                    self.ports.send(id, ClientOutput::Close(error.to_string()));
                    self.core.client_lost(now, id, out);
                }
            },
            Event::Closed(id, ending) => {
                tracing::debug!("connection {id} has closed: {:?}", ending.to_string());
                self.core.client_lost(now, id, out);
            }
        }
    }
}

impl Shell for GatewayShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    /// Only the probes ask this, and a balancer drops the players of a gateway that is not ready.
    fn report(&self) -> NodeReport {
        NodeReport { ready: self.core.is_serving(), ..self.core.report() }
    }

    fn poll_own_work(&mut self, cx: &mut task::Context<'_>) -> Poll<()> {
        self.relay.poll(cx)
    }

    fn observe(&mut self, event: &LinkEvent<Message>) {
        self.relay.observe(event);
    }

    fn record_load(&mut self, now: Time, busy_share: f32) {
        self.core.set_load(now, busy_share);
        // Beginning a handshake is about half of its cost.
        let spare_share = (HANDSHAKE_LOAD_CEILING - self.core.load()).max(0.0) / 2.0;
        self.ports.set_handshake_budget(Duration::from_secs_f64(TICK_SECONDS * f64::from(spare_share)));
    }

    fn clients(&self) -> Vec<ClientLink> {
        let link = |(avatar, connection)| {
            let Traffic { sent_bytes, received_bytes, .. } = self.ports.traffic(connection)?;
            let round_trip_ms = self.ports.rtt(connection)?.as_secs_f32() * 1e3;
            Some(ClientLink { avatar, round_trip_ms, sent_bytes, received_bytes })
        };
        self.core.players().filter_map(link).collect()
    }

    fn add_metrics(&self, metrics: &mut ShellMetrics) {
        let traffic = self.ports.total_traffic();
        (metrics.player_sent_bytes, metrics.player_received_bytes) =
            (traffic.sent_bytes, traffic.received_bytes);
    }

    fn next_wake(&mut self) -> Option<Time> {
        self.core.next_wake().into_iter().chain([(self.last_read + 1).start()]).min()
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        if now.tick() > self.last_read {
            self.last_read = now.tick();
            self.ports.receive();
            while let Some(event) = self.ports.poll() {
                self.handle_event(now, event, out);
            }
            if let Some(address) = self.ports.take_address_over_limit()
                && now >= self.warned_at + WARNING_INTERVAL
            {
                self.warned_at = now;
                tracing::warn!(
                    "refusing connections from {address}, which has too many; see --connections-per-address"
                );
            }
        }
        self.relay.send(out);
        self.core.wake(now, out);
        for (id, output) in self.core.drain_clients() {
            self.ports.send(id, output);
        }
        self.ports.flush();
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.ports.close_all(&CloseReason::Lost("the server has stopped".to_owned()));
        Ok(())
    }
}
