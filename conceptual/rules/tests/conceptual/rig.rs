//! The rules on a virtual clock, with a store, and everything that they have sent.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::paging::PageRequest;
use dee_admin_protocol::versions::{ContentChange, ReloadMode, VersionView};
use dee_admin_protocol::{AdminReply, AdminResult, AuthoredRequest, RequestId, RulesRequest};
use dee_client_protocol::message::{Act, Credential, Hello, Notice, ToClient};
use dee_cluster_protocol::message::{BodyMessage, Message, ReachInfo, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::record::{BodyRecord, Event, Request, Save};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_compiler::{Diagnostic, Folder};
use dee_conceptual::Conceptual;
use dee_model::ids::{ConnectionId, EntityId, NodeId, SessionId, Term, WorldId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;
use dee_model::text::plain;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_store::{RowKind, Store};
use serde_json::Value as Json;

pub(crate) const MANAGER: NodeId = NodeId(1);
pub(crate) const GUEST_TOKEN: &str = "the token of every guest that joins";
pub(crate) const GATEWAY: NodeId = NodeId(2);
pub(crate) const NEAR: ReachInfo = ReachInfo::at(1.0);
pub(crate) const HOME: ZoneId = ZoneId { world: WorldId::MAIN, x: 0, z: 0 };

/// What every test's game has, besides its own rules.
const BASE: &str = r#"
dee.class("Player", { fields = {
  coins = { default = 100, min = 0, see = "owner" }, score = { default = 0, see = "all" }, notes = { default = {} },
} })
dee.entity("player", { conceptual = "Player", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crate", { dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } } }, visual = { color = "\35a16207" } })
dee.entity("wall", { dynamic = { kind = "fixed", shape = { box = { 4, 3, 1 } } } })
"#;

pub(crate) type Files = BTreeMap<String, String>;

pub(crate) fn game(rules: &str, world: &str) -> Files {
    let files = [
        ("game.toml", "avatar = \"player\""),
        ("rules/base.lua", BASE),
        ("rules/game.lua", rules),
        ("worlds/main.lua", world),
    ];
    files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

pub(crate) fn folder(files: &Files) -> Folder {
    Folder::from_files(files.iter().map(|(path, text)| (path.clone(), bytes::Bytes::from(text.clone()))))
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

pub(crate) struct Rig {
    pub(crate) rules: Conceptual,
    pub(crate) store: Store,
    /// The game folder as it is on disk.
    pub(crate) files: Files,
    pub(crate) now: Time,
    pub(crate) term: Term,
    pub(crate) to_manager: Vec<ToManager>,
    pub(crate) to_gateway: Vec<ToGateway>,
    pub(crate) to_brains: Vec<(NodeId, ToGateway)>,
    pub(crate) committed_bytes: usize,
    last_number: u64,
}

impl Rig {
    pub(crate) fn new(rules: &str, world: &str) -> Self {
        Self::with(game(rules, world), Store::in_memory().unwrap())
    }

    /// With more of `game.toml`.
    pub(crate) fn with_settings(settings: &str, rules: &str, world: &str) -> Self {
        let mut files = game(rules, world);
        files.entry("game.toml".to_owned()).or_default().extend(["\n", settings]);
        Self::with(files, Store::in_memory().unwrap())
    }

    pub(crate) fn with(files: Files, mut store: Store) -> Self {
        let now = Time(1_700_000_000_000_000);
        let rules = Conceptual::start(folder(&files), store.load().unwrap(), now, 1).unwrap();
        let (to_manager, to_gateway) = Default::default();
        let mut rig = Self {
            rules,
            store,
            files,
            now,
            term: Term(0),
            to_manager,
            to_gateway,
            to_brains: Vec::new(),
            committed_bytes: 0,
            last_number: 0,
        };
        rig.link();
        rig.send(ToConceptual::RollDone(rig.term));
        rig
    }

    pub(crate) fn link(&mut self) {
        for (id, role) in [(MANAGER, Role::Manager), (GATEWAY, Role::Gateway)] {
            self.rules.link_up(self.now, &Peer::new(id, "peer", role), &mut Outbox::default());
        }
        self.settle();
    }

    /// Kills the rules, losing whatever they had not committed, and starts them up to the roll call.
    pub(crate) fn try_restart(&mut self) -> Result<(), Vec<Diagnostic>> {
        self.rules = Conceptual::start(folder(&self.files), self.store.load().unwrap(), self.now, 1)?;
        self.clear_sent();
        self.link();
        Ok(())
    }

    /// Kills the rules and starts them, but neither links them nor wakes them.
    pub(crate) fn start_alone(&mut self) {
        self.rules = Conceptual::start(folder(&self.files), self.store.load().unwrap(), self.now, 1).unwrap();
    }

    pub(crate) fn restart(&mut self) {
        self.try_restart().unwrap();
        self.send(ToConceptual::RollDone(self.term));
    }

    pub(crate) fn clear_sent(&mut self) {
        self.to_manager.clear();
        self.to_gateway.clear();
    }

    pub(crate) fn collect(&mut self, mut out: Outbox) {
        for (to, message) in out.drain() {
            match message {
                Message::Manager(message) => {
                    if let ToManager::Roll(term, _) = message {
                        self.term = term;
                    }
                    self.to_manager.push(message);
                }
                Message::Gateway(message) if to == GATEWAY => self.to_gateway.push(message),
                Message::Gateway(message) => self.to_brains.push((to, message)),
                other => panic!("the rules sent {other:?}"),
            }
        }
    }

    /// Delivers a message and wakes the rules, but commits nothing.
    pub(crate) fn deliver(&mut self, from: NodeId, message: ToConceptual) {
        let mut out = Outbox::default();
        self.rules.receive(self.now, from, message.into(), &mut out);
        self.rules.wake(self.now, &mut out);
        self.collect(out);
    }

    pub(crate) fn settle(&mut self) {
        let mut out = Outbox::default();
        loop {
            self.rules.wake(self.now, &mut out);
            if let Some(commit) = self.rules.take_commit() {
                self.store.commit(&commit).unwrap();
                self.committed_bytes += commit.bytes();
                self.rules.committed(self.now, &mut out);
            } else if self.rules.next_wake().is_none_or(|next| next > self.now) {
                break;
            }
        }
        self.collect(out);
        if let Some(job) = self.rules.take_archive_job() {
            self.rules.archive_done(self.now, job.run(&mut self.store));
            self.settle();
        }
    }

    pub(crate) fn send(&mut self, message: ToConceptual) {
        self.deliver(MANAGER, message);
        self.settle();
    }

    pub(crate) fn client(&mut self, message: ToConceptual) {
        self.deliver(GATEWAY, message);
        self.settle();
    }

    pub(crate) fn advance(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while let Some(next) = self.rules.next_wake().filter(|next| *next <= end) {
            self.now = self.now.max(next);
            self.settle();
        }
        self.now = end;
    }

    /// Sends a request as "ada".
    pub(crate) fn command(&mut self, request: RulesRequest) -> Result<AdminReply, String> {
        self.request(request.by("ada")).map_err(|error| error.detail)
    }

    pub(crate) fn request(&mut self, command: AuthoredRequest) -> AdminResult {
        self.send(ToConceptual::Command(RequestId { caller: NodeId(9), number: 1 }, command));
        let at = self.to_manager.iter().position(|message| matches!(message, ToManager::Answer(..))).unwrap();
        let ToManager::Answer(_, answer) = self.to_manager.remove(at) else { unreachable!() };
        answer
    }

    pub(crate) fn try_eval(&mut self, lua: &str) -> Result<Value, String> {
        self.command(RulesRequest::Eval(lua.to_owned())).map(|answer| match answer {
            AdminReply::Value(value) => value,
            other => panic!("{other:?}"),
        })
    }

    #[track_caller]
    pub(crate) fn eval(&mut self, lua: &str) -> Json {
        self.try_eval(lua).unwrap_or_else(|error| panic!("{error}")).to_json()
    }

    #[track_caller]
    pub(crate) fn number(&mut self, lua: &str) -> f64 {
        self.eval(lua).as_f64().expect("it is a number")
    }

    /// Has a chunk run, but commits nothing.
    pub(crate) fn deliver_eval(&mut self, lua: &str) {
        let (id, request) = (RequestId { caller: NodeId(9), number: 1 }, RulesRequest::Eval(lua.to_owned()));
        self.deliver(MANAGER, ToConceptual::Command(id, request.by("ada")));
    }

    /// The stored record of the entity of this name.
    pub(crate) fn record(&mut self, name: &str) -> BodyRecord {
        let id = self.id(name);
        self.rules.stored_record(id).expect("it has a body in a world")
    }

    /// Checks that a chunk fails, and how.
    #[track_caller]
    pub(crate) fn refuses(&mut self, lua: &str, part: &str) {
        assert_contains(&self.try_eval(lua).expect_err(lua), part);
    }

    pub(crate) fn id(&mut self, name: &str) -> EntityId {
        EntityId(self.eval(&format!("dee.find('{name}').id")).as_u64().unwrap())
    }

    pub(crate) fn change(&mut self, command: AuthoredRequest) -> Result<ContentChange, String> {
        self.request(command).map_err(|error| error.detail).map(|answer| match answer {
            AdminReply::Change(change) => change,
            other => panic!("{other:?}"),
        })
    }

    /// Every content version, from the oldest.
    pub(crate) fn versions(&mut self) -> Vec<VersionView> {
        let command = RulesRequest::History { window: PageRequest { from: None, limit: 500 }, diffs: true };
        let Ok(AdminReply::History(page)) = self.command(command) else { panic!("no history") };
        page.items.into_iter().rev().collect()
    }

    pub(crate) fn offer_folder(&mut self, asked: bool, dry_run: bool) -> Result<ContentChange, String> {
        let files = self.files.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect();
        self.change(
            RulesRequest::Reload {
                files,
                known: Vec::new(),
                source: String::new(),
                mode: if asked { ReloadMode::Asked } else { ReloadMode::Saved },
                dry_run,
            }
            .by("ada"),
        )
    }

    /// Saves a file, as an editor would, and has the rules reload.
    pub(crate) fn save(&mut self, path: &str, text: &str) -> Result<ContentChange, String> {
        self.files.insert(path.to_owned(), text.to_owned());
        self.offer_folder(false, false)
    }

    pub(crate) fn connect(&mut self, connection: u64, name: &str, session: u64, resuming: bool) {
        let hello = Hello {
            name: name.to_owned(),
            session: SessionId(session),
            resuming,
            locale: None,
            credential: Credential::guest(GUEST_TOKEN),
        };
        self.client(ToConceptual::Connect(ConnectionId(connection), hello, Default::default()));
    }

    /// Joins with the connection's number for a session.
    pub(crate) fn join(&mut self, connection: u64, name: &str) -> EntityId {
        self.connect(connection, name, connection, false);
        let admitted = self.to_gateway.iter().rev().find_map(|message| match message {
            ToGateway::Admit(ConnectionId(id), avatar) if *id == connection => Some(*avatar),
            _ => None,
        });
        admitted.unwrap()
    }

    pub(crate) fn next_act(&mut self, target: EntityId, verb: &str, args: &[(&str, Value)]) -> Act {
        self.last_number += 1;
        let args = args.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
        Act { number: self.last_number, target, verb: verb.to_owned(), args }
    }

    /// The reply to a verb, if it has been sent.
    pub(crate) fn reply(&self, number: u64) -> Option<Result<(), String>> {
        self.to_gateway.iter().rev().find_map(|message| match message {
            ToGateway::Reply(_, reply) if reply.number == number => {
                Some(reply.refusal.as_deref().map_or(Ok(()), |reason| Err(plain(reason).into_owned())))
            }
            _ => None,
        })
    }

    pub(crate) fn act_from(
        &mut self,
        connection: u64,
        act: Act,
        reach_info: ReachInfo,
    ) -> Result<(), String> {
        let number = act.number;
        self.client(ToConceptual::Act(ConnectionId(connection), act, reach_info));
        self.reply(number).expect("the verb is answered")
    }

    pub(crate) fn act(
        &mut self,
        connection: u64,
        target: EntityId,
        verb: &str,
        args: &[(&str, Value)],
    ) -> Result<(), String> {
        let act = self.next_act(target, verb, args);
        self.act_from(connection, act, NEAR)
    }

    pub(crate) fn told(&self) -> Vec<&str> {
        let lines = self.to_gateway.iter().filter_map(|message| match message {
            ToGateway::Notice(_, _, Notice::Tell(line)) => Some(line.as_str()),
            _ => None,
        });
        lines.collect()
    }

    /// Takes what has been sent for the gateway to pass on to one client.
    pub(crate) fn take_client_messages(&mut self, connection: u64) -> Vec<ToClient> {
        let ours = |it: &mut ToGateway| matches!(it, ToGateway::Client(to, _) if to.0 == connection);
        let passed = self.to_gateway.extract_if(.., ours);
        passed
            .filter_map(|it| if let ToGateway::Client(_, message) = it { Some(message) } else { None })
            .collect()
    }

    /// How many rows are stored, leaving out those of accounts' profiles and logs, whose kinds begin at 20.
    pub(crate) fn rows(&mut self) -> usize {
        let mut backup = Vec::new();
        self.store.back_up(&mut backup).unwrap();
        let (mut rest, mut count) = (&backup[28..], 0);
        while let Some(([_, kind, .., a, b, c, d], after)) = rest.split_first_chunk::<22>() {
            count += usize::from(*kind < 20);
            rest = &after[u32::from_le_bytes([*a, *b, *c, *d]) as usize..];
        }
        count
    }

    pub(crate) fn rows_of(&mut self, kind: RowKind) -> usize {
        self.store.load().unwrap().rows().filter(|(key, _)| key.0 == kind).count()
    }

    pub(crate) fn open(&mut self, zone: ZoneId) {
        self.send(ToConceptual::Opened(vec![zone]));
    }

    /// Every copy of a body that has been sent to a node.
    pub(crate) fn loads(&self, id: EntityId) -> Vec<BodyRecord> {
        let records = self.to_manager.iter().flat_map(|message| match message {
            ToManager::Load(_, records) => &records[..],
            ToManager::ZoneContents(fill) => &fill.bodies,
            _ => &[],
        });
        records.filter(|record| record.entity == id).cloned().collect()
    }

    /// Opens the zone at the origin, and gives the copy of a body that its node is sent.
    pub(crate) fn own(&mut self, id: EntityId) -> BodyRecord {
        self.open(HOME);
        self.loads(id).pop().expect("the body is loaded")
    }

    pub(crate) fn body_messages(&self, id: EntityId) -> Vec<BodyMessage> {
        let mail = self
            .to_manager
            .iter()
            .flat_map(|message| if let ToManager::BodyMessages(mail) = message { &mail[..] } else { &[] });
        mail.filter(|(to, _)| *to == id).map(|(_, mail)| mail.clone()).collect()
    }

    pub(crate) fn requests(&self, id: EntityId) -> Vec<Request> {
        self.body_messages(id)
            .into_iter()
            .filter_map(|mail| if let BodyMessage::Request(it) = mail { Some(it) } else { None })
            .collect()
    }

    pub(crate) fn needed_zones(&self) -> Vec<ZoneId> {
        self.to_manager
            .iter()
            .flat_map(|it| if let ToManager::Need(zones) = it { zones.clone() } else { Vec::new() })
            .collect()
    }

    pub(crate) fn save_body(&mut self, record: &BodyRecord, released: bool) {
        self.send(ToConceptual::Saves(self.term, vec![Save { record: record.clone(), released }]));
    }

    /// Adds an event to a record, as its owner would, and saves it.
    pub(crate) fn report(&mut self, record: &mut BodyRecord, event: Event) {
        match event {
            Event::Entered(sensor) => record.inside.push(sensor),
            Event::Left(sensor) => record.inside.retain(|other| *other != sensor),
            _ => {}
        }
        record.last_event += 1;
        record.events.push(event);
        self.save_body(record, false);
    }

    /// Answers a request as done, with the body at rest at a position.
    pub(crate) fn report_done(&mut self, record: &mut BodyRecord, request: u64, position: Vector) {
        let (refusal, velocity, found, rotation) = (None, Vector::zeros(), Vec::new(), Default::default());
        self.report(record, Event::Answered { request, refusal, position, velocity, found, rotation });
    }
}
