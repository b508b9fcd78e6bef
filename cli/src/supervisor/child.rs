//! One of the supervisor's places for a node, and the process that fills it for now.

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

use super::Event;
use crate::args::{LOOPBACK, RunArgs};
use crate::{keys, logging, os};
use dee_transport::link::MAX_MISSED_HEARTBEATS;

const DEFAULT_BRAINS: u16 = 1;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const MAX_BACKOFF: Duration = Duration::from_secs(5);
/// Pulses that a new process has for its first sign of life.
const LAUNCH_PULSES: u32 = 30;

pub(super) struct Child {
    pub(super) role: Role,
    pub(super) name: String,
    /// Where a gateway is to listen.
    listen: SocketAddr,
    web: SocketAddr,
    /// What its last process said of itself. The next takes the same ports, so that all can find it again.
    pub(super) announced: Option<Peer>,
    process: Option<(process::Child, Instant)>,
    /// When to start a process, if it has none.
    pub(super) start_at: Option<Instant>,
    backoff: Duration,
    /// How many more pulses its process may be silent for.
    pulses_left: Arc<AtomicU32>,
}

impl Child {
    /// Every place in a cluster, the manager's first.
    pub(super) fn all(args: &RunArgs) -> Result<Vec<Self>> {
        let place = |role: Role, name: String, listen| Self {
            role,
            name,
            listen,
            web: LOOPBACK,
            announced: None,
            process: None,
            start_at: Some(Instant::now()),
            backoff: Duration::ZERO,
            pulses_left: Arc::default(),
        };
        let mut all = Vec::from(
            [Role::Manager, Role::Conceptual].map(|role| place(role, role.to_string(), args.listen)),
        );
        for number in 1..=args.cluster.dynamic {
            all.push(place(Role::Dynamic, format!("dynamic-{number}"), args.listen));
        }
        for index in 0..args.cluster.gateways {
            let own = |first: SocketAddr, option: &str| {
                let port = if first.port() == 0 { Some(0) } else { first.port().checked_add(index) };
                port.map(|port| SocketAddr::new(first.ip(), port)).with_context(|| {
                    format!("each gateway needs a port after that of {option}; pass a lower one")
                })
            };
            let mut gateway =
                place(Role::Gateway, format!("gateway-{}", index + 1), own(args.listen, "--listen")?);
            gateway.web = own(args.cluster.serving.web.unwrap_or(LOOPBACK), "--web")?;
            all.push(gateway);
        }
        for number in 1..=args.cluster.brains.unwrap_or(DEFAULT_BRAINS) {
            all.push(place(Role::Brain, format!("brain-{number}"), args.listen));
        }
        Ok(all)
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
        events: Sender<Event>,
    ) -> Result<()> {
        let mut process = self
            .command(program, args, manager)
            .spawn()
            .with_context(|| format!("cannot start {} from {}", self.name, program.display()))?;
        let stdout = BufReader::new(process.stdout.take().expect("it was piped"));
        let pulses_left = self.pulses_left.clone();
        pulses_left.store(LAUNCH_PULSES, Ordering::Relaxed);
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                pulses_left.store(MAX_MISSED_HEARTBEATS, Ordering::Relaxed);
                if let Ok(peer) = serde_json::from_str(&line) {
                    _ = events.send(Event::Announced(index, peer));
                }
            }
            _ = events.send(Event::Ended(index));
        });
        (self.process, self.start_at) = (Some((process, Instant::now())), None);
        Ok(())
    }

    fn command(&self, program: &Path, args: &RunArgs, manager: SocketAddr) -> Command {
        let RunArgs { game, data, cluster, .. } = args;
        let announced = self.announced.as_ref();
        let mut command = Command::new(program);
        os::clear_settings(&mut command);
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
                .args(cluster.unpaced.then_some("--unpaced")),
            Role::Brain | Role::Operator => &mut command,
            Role::Gateway => command
                .args(cluster.connections_per_address.map(|most| format!("--connections-per-address={most}")))
                .arg(format!("--listen={}", announced.and_then(|peer| peer.play).unwrap_or(self.listen)))
                .arg(format!(
                    "--web={}",
                    announced.and_then(|peer| peer.web).map_or(self.web, |web| web.address)
                )),
        };
        command
    }

    /// Counts a pulse, and kills a process that has been silent for too many.
    pub(super) fn take_pulse(&mut self) {
        let before =
            self.pulses_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
        if let Some((process, _)) = self.process.as_mut().filter(|_| before == Ok(1)) {
            tracing::warn!("{} is frozen; killing it", self.name);
            _ = process.kill();
        }
    }

    /// Collects a process that has ended, and sets the time for the next. One that keeps failing of its own
    /// accord is replaced less and less often.
    pub(super) fn bury(&mut self) -> Result<ExitStatus> {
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
    pub(super) fn warn_of_stop(&mut self) {
        if let Some(stdin) = self.process.as_mut().and_then(|(process, _)| process.stdin.as_mut()) {
            _ = stdin.write_all(b"\n");
        }
    }

    /// Tells the process to end. One that is still loading has nothing to save, and is killed.
    pub(super) fn dismiss(&mut self) {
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
            _ = self.bury();
        }
    }
}
