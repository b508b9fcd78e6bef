//! `dee run`: starts every role as a process, replaces any that dies or freezes, and stops them all in order.

mod child;
mod reloader;

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_model::node::{Peer, Role};
use dee_store::{Lease, StoreLocation};

use self::child::Child;
use crate::args::{LOOPBACK, RunArgs, WorldArgs};
use crate::commands::{check, cluster, content, token};
use crate::data::{Claim, DataFolder};
use crate::node::reachable_locally;
use crate::operator::{Access, Operator, RETRY_DELAY, fingerprint};
use crate::output::{AlreadyReported, Output};
use crate::watch::Watcher;
use crate::{keys, os, store};
use dee_transport::link::HEARTBEAT_INTERVAL;

/// How long a world has to save itself when it is told to stop.
const SAVE_PATIENCE: Duration = Duration::from_secs(20);
/// How long its processes then have to end, before they are killed.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// The name of the token in the console's link. Each start replaces it.
const OWNER: &str = "owner";
const OWNER_TOKEN_LIFE: Duration = Duration::from_secs(12 * 3600);

pub(crate) fn run(args: RunArgs, output: Output) -> Result<()> {
    let mut supervisor = Supervisor::new(args)?;
    if supervisor.start(output)? {
        supervisor.serve()?;
    }
    supervisor.stop()
}

enum Event {
    StopAsked,
    Announced(usize, Peer),
    Ended(usize),
    Ready(Box<(ClusterStatus, Operator)>),
    Saved(Result<()>),
}

pub(crate) struct Supervisor {
    // The children come first, so that they are gone before the lock is.
    children: Vec<Child>,
    _only_server: (File, Option<Lease>),
    args: RunArgs,
    data: DataFolder,
    program: PathBuf,
    events: Receiver<Event>,
    sender: Sender<Event>,
    stopping: bool,
    next_pulse: Instant,
}

impl Supervisor {
    /// Checks the game and takes the data folder.
    pub(crate) fn new(args: RunArgs) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let signalled = sender.clone();
        os::on_stop_signal(move || _ = signalled.send(Event::StopAsked))?;
        if args.supervised {
            os::die_with_parent()?;
        }
        let data = DataFolder::at(&args.data);
        // The folder of a world that has run may need what other authors have added, so only the rules can judge it.
        if data.game().is_err() {
            check::load(&args.game)?;
        }
        let children = Child::all(&args)?;
        let location = args.cluster.store.locate(Some(&data))?;
        let lock = data.claim(Claim::Supervisor)?;
        let mut lease = None;
        if let Some(location @ StoreLocation::Postgres(url)) = &location {
            lease = Some(Lease::whole_world(url).with_context(|| location.to_string())?);
            store::remember(&data, location)?;
        }
        keys::prepare(&data)?;
        let (program, _only_server, next_pulse) = (std::env::current_exe()?, (lock, lease), Instant::now());
        Ok(Self { children, _only_server, args, data, program, events, sender, stopping: false, next_pulse })
    }

    /// Something that ends `serve`, as a signal does.
    pub(crate) fn stopper(&self) -> impl FnOnce() + Send + 'static {
        let sender = self.sender.clone();
        move || _ = sender.send(Event::StopAsked)
    }

    /// Starts the world and says where it is, unless a signal comes before it is ready.
    pub(crate) fn start(&mut self, output: Output) -> Result<bool> {
        // Watching begins before the rules read the folder, so that no save falls in between.
        let watcher = Watcher::new(&self.args.game);
        while !self.has_started() {
            if let Event::StopAsked = self.next_event()? {
                return Ok(false);
            }
        }
        let (access, sender) = (self.access()?, self.sender.clone());
        match watcher {
            Ok(watcher) => {
                reloader::reload_on_save(watcher, content::source_of(&self.args.game)?, access.clone())
            }
            Err(error) => tracing::warn!("{error:#}; use `dee reload` after saving"),
        }
        std::thread::spawn(move || _ = sender.send(Event::Ready(until_ready(&access).into())));
        loop {
            match self.next_event()? {
                Event::StopAsked => return Ok(false),
                Event::Ready(ready) => {
                    let (status, mut operator) = *ready;
                    let (mut report, console) =
                        (cluster::to_json(&status, &operator), console_link(&status, &mut operator));
                    report["console"] = console.as_str().into();
                    output.report(&report, self.banner(&status, &operator, &console));
                    return Ok(true);
                }
                _ => {}
            }
        }
    }

    fn banner(&self, status: &ClusterStatus, operator: &Operator, console: &str) -> String {
        let (game, data) = (self.args.game.display(), self.args.data.display());
        let show =
            |address: Option<SocketAddr>| address.map(|address| address.to_string()).unwrap_or_default();
        let (play, http) = (show(status.play), show(status.http));
        let fingerprint = fingerprint(status).map(|it| it.to_string()).unwrap_or_default();
        let web = cluster::web_url(status, operator).unwrap_or_default();
        format!(
            "Serving {game} at {play}, in {} processes. A saved file is reloaded; Ctrl-C saves and stops.\n\
             \x20 play here       dee play --data {data}\n\
             \x20 from elsewhere  dee play {play} --fingerprint {fingerprint}\n\
             \x20 look inside     dee status --data {data}\n\
             \x20 web             {web}\n\
             \x20 console         {console}\n\
             \x20 metrics         http://{http}/metrics",
            status.nodes.len()
        )
    }

    /// Keeps the world running until it is told to stop.
    pub(crate) fn serve(&mut self) -> Result<()> {
        while !matches!(self.next_event()?, Event::StopAsked) {}
        Ok(())
    }

    /// Saves everything and ends every process.
    pub(crate) fn stop(mut self) -> Result<()> {
        self.stopping = true;
        self.children.iter_mut().for_each(Child::warn_of_stop);
        let saved = if self.has_started() { self.save() } else { Ok(()) };
        self.children.iter_mut().for_each(Child::dismiss);
        let deadline = Instant::now() + EXIT_PATIENCE;
        while self.children.iter().any(Child::is_running) {
            match self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::Ended(index)) => _ = self.children[index].bury()?,
                Ok(_) => {}
                Err(_) => break,
            }
        }
        saved.context(
            "stopped without a last save, so the last second of motion may be lost (nothing confirmed is)",
        )
    }

    fn save(&mut self) -> Result<()> {
        let (access, sender) = (self.access()?, self.sender.clone());
        std::thread::spawn(move || _ = sender.send(Event::Saved(save(&access))));
        loop {
            if let Event::Saved(outcome) = self.next_event()? {
                return outcome;
            }
        }
    }

    fn has_started(&self) -> bool {
        self.children.iter().all(|child| child.announced.is_some())
    }

    fn manager(&self) -> Option<SocketAddr> {
        self.children[0].announced.as_ref()?.address
    }

    pub(crate) fn access(&self) -> Result<Access> {
        let address = reachable_locally(self.manager().context("the manager has not started")?);
        let data = Some(self.data.path().to_owned());
        Access::find(&WorldArgs { data, join: vec![address.to_string()], ..WorldArgs::default() })
    }

    /// Starts and replaces children until something happens, and returns that.
    fn next_event(&mut self) -> Result<Event> {
        let event = loop {
            if Instant::now() >= self.next_pulse {
                self.next_pulse = Instant::now() + HEARTBEAT_INTERVAL;
                self.children.iter_mut().for_each(Child::take_pulse);
            }
            let until = self.start_due_children()?.map_or(self.next_pulse, |at| at.min(self.next_pulse));
            if let Ok(event) = self.events.recv_timeout(until.saturating_duration_since(Instant::now())) {
                break event;
            }
        };
        match &event {
            Event::Announced(index, peer) => self.children[*index].announced = Some(peer.clone()),
            Event::Ended(index) => {
                let child = &mut self.children[*index];
                let status = child.bury()?;
                if child.announced.is_none() && status.code().is_some_and(|code| code != 0) {
                    return Err(AlreadyReported.into());
                }
                tracing::warn!("{} has ended ({status}); starting another", child.name);
            }
            _ => {}
        }
        Ok(event)
    }

    /// Returns when the next is due.
    fn start_due_children(&mut self) -> Result<Option<Instant>> {
        let manager = self.manager();
        // The rules wait for the ports, so that a start which is refused leaves the world as it was.
        let ports_open =
            self.children.iter().all(|child| child.role != Role::Gateway || child.announced.is_some());
        let mut next = None;
        for (index, child) in self.children.iter_mut().enumerate() {
            let join = match child.role {
                Role::Manager => manager.or(self.args.cluster.bind).or(Some(LOOPBACK)),
                Role::Conceptual if !ports_open => None,
                _ => manager.map(reachable_locally),
            };
            let (Some(join), Some(at)) = (join, child.start_at) else { continue };
            if at > Instant::now() {
                next = Some(next.map_or(at, |next| at.min(next)));
                continue;
            }
            child.start(&self.program, &self.args, join, index, self.sender.clone())?;
            if self.stopping {
                child.warn_of_stop();
            }
        }
        Ok(next)
    }
}

/// A link that signs the world's owner in. Its token is in the fragment, which a browser sends to nobody.
fn console_link(status: &ClusterStatus, operator: &mut Operator) -> String {
    let address = status.http.map(|http| reachable_locally(http).to_string()).unwrap_or_default();
    let grant = token::make(operator, OWNER, AccountRole::Operator, Some(OWNER_TOKEN_LIFE));
    let grant = grant.inspect_err(|error| tracing::warn!("the console's link cannot sign you in: {error:#}"));
    format!(
        "http://{address}/console{}",
        grant.map(|it| format!("#token={}", it.token.0)).unwrap_or_default()
    )
}

fn until_ready(access: &Access) -> (ClusterStatus, Operator) {
    loop {
        if let Ok(mut operator) = Operator::connect(access)
            && let Ok(status) = operator.status()
            && status.ready
        {
            return (status, operator);
        }
        std::thread::sleep(RETRY_DELAY);
    }
}

/// Halts the physics and commits everything. A process that has just died is being replaced meanwhile.
fn save(access: &Access) -> Result<()> {
    let deadline = Instant::now() + SAVE_PATIENCE;
    let mut outcome = Err(anyhow!("no answer in time"));
    while outcome.is_err() && Instant::now() < deadline {
        outcome = Operator::connect(access).and_then(|mut operator| {
            operator.patience = deadline.saturating_duration_since(Instant::now());
            operator.call(AdminRequest::Stop).map(drop)
        });
        std::thread::sleep(RETRY_DELAY);
    }
    outcome
}
