//! `dee run`: starts every role as a process, replaces any that dies or freezes, and stops them all in order.

mod banner;
mod child;
mod event;
mod reloader;

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_model::node::{Peer, Role, WebAddress};
use dee_operator::{Access, DataFolder, FolderLock, Operator, RETRY_DELAY, WorldArgs, keys};
use dee_store::{Lease, StoreLocation};
use dee_transport::link::HEARTBEAT_INTERVAL;

use self::child::Child;
use self::event::SupervisorEvent;
use crate::args::{LOOPBACK, RunArgs};
use crate::node::reachable_locally;
use crate::output::{AlreadyReported, Output};
use crate::watch::Watcher;
use crate::{game, store};

/// How long a world has to save itself when it is told to stop.
const SAVE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long its processes then have to end, before they are killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) fn run(args: RunArgs, output: Output) -> Result<()> {
    let mut supervisor = Supervisor::new(args)?;
    if supervisor.start(output)? {
        supervisor.serve()?;
    }
    supervisor.stop()
}

pub(crate) struct Supervisor {
    // The children come first, so that they are gone before the lock is.
    children: Vec<Child>,
    _only_server: (File, Option<Lease>),
    args: RunArgs,
    data: DataFolder,
    program: PathBuf,
    events: Receiver<SupervisorEvent>,
    sender: Sender<SupervisorEvent>,
    stopping: bool,
    next_heartbeat: Instant,
}

impl Supervisor {
    /// Checks the game and takes the data folder.
    pub(crate) fn new(args: RunArgs) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let signalled = sender.clone();
        dee_os::on_stop_signal(move || _ = signalled.send(SupervisorEvent::StopRequested))?;
        if args.supervised {
            dee_os::die_with_parent()?;
        }
        let data = DataFolder::at(&args.data);
        // The folder of a world that has run may need what other authors have added, so only the rules can judge it.
        if data.game().is_err() {
            game::load(&args.game)?;
        }
        // A browser keeps its guest's token and its cache for one port, so a world keeps its port while that is free.
        let usual_web = data.web().ok().filter(|&address| TcpListener::bind(address).is_ok());
        let children = Child::all(&args, usual_web)?;
        let location = args.cluster.store.locate(Some(&data))?;
        let lock = data.lock(FolderLock::Supervisor)?;
        let mut lease = None;
        if let Some(location @ StoreLocation::Postgres(url)) = &location {
            lease = Some(Lease::whole_world(url).with_context(|| location.to_string())?);
            store::remember(&data, location)?;
        }
        keys::prepare(&data)?;
        let (program, _only_server, next_heartbeat) =
            (std::env::current_exe()?, (lock, lease), Instant::now());
        Ok(Self {
            children,
            _only_server,
            args,
            data,
            program,
            events,
            sender,
            stopping: false,
            next_heartbeat,
        })
    }

    /// Something that ends `serve`, as a signal does.
    pub(crate) fn stopper(&self) -> impl FnOnce() + Send + 'static {
        let sender = self.sender.clone();
        move || _ = sender.send(SupervisorEvent::StopRequested)
    }

    /// Starts the world and says where it is, unless a signal comes before it is ready.
    pub(crate) fn start(&mut self, output: Output) -> Result<bool> {
        // Watching begins before the rules read the folder, so that no save falls in between.
        let watcher = Watcher::new(&self.args.game);
        while !self.has_started() {
            if let SupervisorEvent::StopRequested = self.next_event()? {
                return Ok(false);
            }
        }
        if let (Some(web), None) = (self.web(), self.args.cluster.serving.web) {
            self.data.record_web(web.address)?;
        }
        let (access, sender) = (self.access()?, self.sender.clone());
        match watcher {
            Ok(watcher) => {
                reloader::reload_on_save(watcher, dee_operator::source_of(&self.args.game)?, access.clone())
            }
            Err(error) => tracing::warn!("{error:#}; use `dee reload` after saving"),
        }
        std::thread::spawn(move || _ = sender.send(SupervisorEvent::Ready(until_ready(&access).into())));
        loop {
            match self.next_event()? {
                SupervisorEvent::StopRequested => return Ok(false),
                SupervisorEvent::Ready(ready) => {
                    let (status, mut operator) = *ready;
                    banner::print(&self.args, self.web(), &status, &mut operator, output);
                    return Ok(true);
                }
                _ => {}
            }
        }
    }

    /// Keeps the world running until it is told to stop.
    pub(crate) fn serve(&mut self) -> Result<()> {
        while !matches!(self.next_event()?, SupervisorEvent::StopRequested) {}
        Ok(())
    }

    /// Saves everything and ends every process.
    pub(crate) fn stop(mut self) -> Result<()> {
        self.stopping = true;
        self.children.iter_mut().for_each(Child::announce_stop);
        let saved = if self.has_started() { self.save() } else { Ok(()) };
        self.children.iter_mut().for_each(Child::request_exit);
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while self.children.iter().any(Child::is_running) {
            match self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(SupervisorEvent::Ended(index)) => _ = self.children[index].reap()?,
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
        std::thread::spawn(move || _ = sender.send(SupervisorEvent::Saved(save(&access))));
        loop {
            if let SupervisorEvent::Saved(outcome) = self.next_event()? {
                return outcome;
            }
        }
    }

    fn has_started(&self) -> bool {
        self.children.iter().all(|child| child.announced().is_some())
    }

    fn manager(&self) -> Option<SocketAddr> {
        self.children[0].announced()?.address
    }

    /// Where the first gateway serves browsers.
    pub(crate) fn web(&self) -> Option<WebAddress> {
        self.children.iter().find_map(|child| child.announced()?.web)
    }

    pub(crate) fn access(&self) -> Result<Access> {
        let address = reachable_locally(self.manager().context("the manager has not started")?);
        let data = Some(self.data.path().to_owned());
        Access::find(&WorldArgs { data, join: vec![address.to_string()], ..WorldArgs::default() })
    }

    /// Starts and replaces children until something happens, and returns that.
    fn next_event(&mut self) -> Result<SupervisorEvent> {
        let event = loop {
            if Instant::now() >= self.next_heartbeat {
                self.next_heartbeat = Instant::now() + HEARTBEAT_INTERVAL;
                self.children.iter_mut().for_each(Child::check_heartbeat);
            }
            let until =
                self.start_due_children()?.map_or(self.next_heartbeat, |at| at.min(self.next_heartbeat));
            if let Ok(event) = self.events.recv_timeout(until.saturating_duration_since(Instant::now())) {
                break event;
            }
        };
        match &event {
            SupervisorEvent::Announced(index, peer) => self.children[*index].set_announced(Peer::clone(peer)),
            SupervisorEvent::Ended(index) => {
                let child = &mut self.children[*index];
                let status = child.reap()?;
                if child.announced().is_none() && status.code().is_some_and(|code| code != 0) {
                    return Err(AlreadyReported.into());
                }
                tracing::warn!("{} has ended ({status}); starting another", child.name());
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
            self.children.iter().all(|child| child.role() != Role::Gateway || child.announced().is_some());
        let mut next = None;
        for (index, child) in self.children.iter_mut().enumerate() {
            let join = match child.role() {
                Role::Manager => manager.or(self.args.cluster.bind).or(Some(LOOPBACK)),
                Role::Conceptual if !ports_open => None,
                _ => manager.map(reachable_locally),
            };
            let (Some(join), Some(at)) = (join, child.start_at()) else { continue };
            if at > Instant::now() {
                next = Some(next.map_or(at, |next| at.min(next)));
                continue;
            }
            child.start(&self.program, &self.args, join, index, self.sender.clone())?;
            if self.stopping {
                child.announce_stop();
            }
        }
        Ok(next)
    }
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
    let deadline = Instant::now() + SAVE_TIMEOUT;
    let mut outcome = Err(anyhow!("no answer in time"));
    while outcome.is_err() && Instant::now() < deadline {
        outcome = Operator::connect(access).and_then(|mut operator| {
            operator.reply_timeout = deadline.saturating_duration_since(Instant::now());
            operator.call(AdminRequest::Stop).map(drop)
        });
        std::thread::sleep(RETRY_DELAY);
    }
    outcome
}
