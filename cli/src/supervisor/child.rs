//! One node of the supervisor's cluster, and the process that runs it for now.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dee_model::node::{Peer, Role};
use dee_operator::keys;
use dee_transport::link::MAX_MISSED_HEARTBEATS;

use super::event::SupervisorEvent;
use crate::args::{LOOPBACK, RunArgs};
use crate::logging;

const DEFAULT_BRAINS: u16 = 1;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const MAX_BACKOFF: Duration = Duration::from_secs(5);
/// Heartbeat intervals that a new process has for its first output.
const LAUNCH_HEARTBEATS: u32 = 30;

pub(super) struct Child {
    role: Role,
    name: String,
    /// Where a gateway is to listen.
    listen: SocketAddr,
    web: SocketAddr,
    /// Its place among the gateways.
    index: u16,
    /// What its last process said of itself. The next takes the same ports, so that all can find it again.
    announced: Option<Peer>,
    process: Option<(process::Child, Instant)>,
    /// When to start a process, if it has none.
    start_at: Option<Instant>,
    backoff: Duration,
    /// How many more heartbeat intervals its process may be silent for.
    heartbeats_left: Arc<AtomicU32>,
}

impl Child {
    /// Every node of a cluster, the manager first. Without `--web`, the first gateway serves at `usual_web`.
    pub(super) fn all(args: &RunArgs, usual_web: Option<SocketAddr>) -> Result<Vec<Self>> {
        let child = |role: Role, name: String, listen| Self {
            role,
            name,
            listen,
            web: LOOPBACK,
            index: 0,
            announced: None,
            process: None,
            start_at: Some(Instant::now()),
            backoff: Duration::ZERO,
            heartbeats_left: Arc::default(),
        };
        let mut all = Vec::from(
            [Role::Manager, Role::Conceptual].map(|role| child(role, role.to_string(), args.listen)),
        );
        for number in 1..=args.cluster.dynamic {
            all.push(child(Role::Dynamic, format!("dynamic-{number}"), args.listen));
        }
        for index in 0..args.cluster.gateways {
            let own = |first: SocketAddr, option: &str| {
                let port = if first.port() == 0 { Some(0) } else { first.port().checked_add(index) };
                port.map(|port| SocketAddr::new(first.ip(), port)).with_context(|| {
                    format!("each gateway needs a port after that of {option}; pass a lower one")
                })
            };
            let mut gateway =
                child(Role::Gateway, format!("gateway-{}", index + 1), own(args.listen, "--listen")?);
            let web = args.cluster.serving.web.or(usual_web.filter(|_| index == 0));
            (gateway.web, gateway.index) = (own(web.unwrap_or(LOOPBACK), "--web")?, index);
            all.push(gateway);
        }
        for number in 1..=args.cluster.brains.unwrap_or(DEFAULT_BRAINS) {
            all.push(child(Role::Brain, format!("brain-{number}"), args.listen));
        }
        Ok(all)
    }

    pub(super) fn role(&self) -> Role {
        self.role
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn announced(&self) -> Option<&Peer> {
        self.announced.as_ref()
    }

    pub(super) fn set_announced(&mut self, peer: Peer) {
        self.announced = Some(peer);
    }

    pub(super) fn start_at(&self) -> Option<Instant> {
        self.start_at
    }

    pub(super) fn is_running(&self) -> bool {
        self.process.is_some()
    }

    /// Starts a process, which reports to `events` as the child at `index`.
    pub(super) fn start(
        &mut self,
        program: &Path,
        args: &RunArgs,
        manager: SocketAddr,
        index: usize,
        events: Sender<SupervisorEvent>,
    ) -> Result<()> {
        let mut process = self
            .command(program, args, manager)
            .spawn()
            .with_context(|| format!("cannot start {} from {}", self.name, program.display()))?;
        let stdout = BufReader::new(process.stdout.take().expect("it was piped"));
        let heartbeats_left = self.heartbeats_left.clone();
        heartbeats_left.store(LAUNCH_HEARTBEATS, Ordering::Relaxed);
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                heartbeats_left.store(MAX_MISSED_HEARTBEATS, Ordering::Relaxed);
                if let Ok(peer) = serde_json::from_str(&line) {
                    _ = events.send(SupervisorEvent::Announced(index, peer));
                }
            }
            _ = events.send(SupervisorEvent::Ended(index));
        });
        (self.process, self.start_at) = (Some((process, Instant::now())), None);
        Ok(())
    }

    fn command(&self, program: &Path, args: &RunArgs, manager: SocketAddr) -> Command {
        let RunArgs { game, data, cluster, .. } = args;
        let announced = self.announced.as_ref();
        let mut command = Command::new(program);
        dee_operator::clear_settings(&mut command);
        command.args(["node", &self.role.to_string(), "--name", &self.name, "--supervised"]);
        command
            .args(announced.map(|_| "--restarted"))
            .args(logging::is_json().then_some("--log-format=json"));
        command.arg("--credential").arg(keys::credential_file(data, self.role));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if matches!(self.role, Role::Manager | Role::Conceptual) {
            command.arg("--data").arg(data);
        }
        if self.role != Role::Manager {
            let interface = cluster.bind.unwrap_or(LOOPBACK).ip();
            command.args([format!("--join={manager}"), format!("--bind={}", SocketAddr::new(interface, 0))]);
        }
        if matches!(self.role, Role::Manager | Role::Gateway) {
            command
                .args(cluster.serving.for_node())
                .envs(cluster.tls_cert.iter().map(|path| ("DEE_TLS_CERT", path)))
                .envs(cluster.tls_key.iter().map(|path| ("DEE_TLS_KEY", path)));
        }
        match self.role {
            Role::Manager => command.args([
                format!("--bind={manager}"),
                format!(
                    "--http={}",
                    announced.and_then(|peer| peer.http).or(cluster.http).unwrap_or(LOOPBACK)
                ),
                format!("--dynamic={}", cluster.dynamic),
                format!("--gateways={}", cluster.gateways),
                format!("--brains={}", cluster.brains.unwrap_or(DEFAULT_BRAINS)),
            ]),
            Role::Conceptual => command.arg("--game").arg(game),
            Role::Dynamic => command
                .arg(format!("--link-delay={}", cluster.link_delay.as_secs_f64() * 1e3))
                .args(cluster.physics_threads.map(|count| format!("--physics-threads={count}")))
                .args(cluster.unpaced.then_some("--unpaced")),
            Role::Brain | Role::Operator => &mut command,
            Role::Gateway => command
                .args(cluster.serving.for_gateway(self.index))
                .args(cluster.connections_per_address.map(|most| format!("--connections-per-address={most}")))
                .arg(format!("--listen={}", announced.and_then(|peer| peer.play).unwrap_or(self.listen)))
                .arg(format!(
                    "--web={}",
                    announced.and_then(|peer| peer.web).map_or(self.web, |web| web.address)
                )),
        };
        command
    }

    /// Counts a heartbeat interval, and kills a process that has been silent for too many.
    pub(super) fn check_heartbeat(&mut self) {
        let before = self
            .heartbeats_left
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
        if let Some((process, _)) = self.process.as_mut().filter(|_| before == Ok(1)) {
            tracing::warn!("{} is frozen; killing it", self.name);
            _ = process.kill();
        }
    }

    /// Collects a process that has ended, and sets the time for the next. One that keeps failing of its own
    /// accord is replaced less and less often.
    pub(super) fn reap(&mut self) -> Result<ExitStatus> {
        let (mut process, started) = self.process.take().expect("only a running child ends");
        // A process keeps its locks and ports until it is wholly gone.
        process.kill()?;
        let status = process.wait()?;
        let failing = status.code().is_some_and(|code| code != 0) && started.elapsed() < MAX_BACKOFF;
        self.backoff =
            if failing { (2 * self.backoff).clamp(FIRST_BACKOFF, MAX_BACKOFF) } else { Duration::ZERO };
        self.start_at = Some(Instant::now() + self.backoff);
        Ok(status)
    }

    /// Tells the process to ignore signals, since the world is being stopped in order.
    pub(super) fn announce_stop(&mut self) {
        if let Some(stdin) = self.process.as_mut().and_then(|(process, _)| process.stdin.as_mut()) {
            _ = stdin.write_all(b"\n");
        }
    }

    /// Tells the process to end. One that is still loading has nothing to save, and is killed.
    pub(super) fn request_exit(&mut self) {
        if let Some((process, _)) = &mut self.process {
            process.stdin = None;
            if self.announced.as_ref().is_none_or(|peer| peer.pid != process.id()) {
                _ = process.kill();
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.is_running() {
            _ = self.reap();
        }
    }
}
