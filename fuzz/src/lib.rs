//! The valid inputs that the fuzz targets start from. The engine writes them afresh at each start, so they
//! follow every change to a format.

use std::fs;
use std::path::Path;

use dee_admin_protocol::{RequestId, RulesRequest};
use dee_client_protocol::message::Hello;
use dee_cluster_protocol::message::{Message, ToConceptual, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_compiler::Folder;
use dee_conceptual::Conceptual;
use dee_model::ids::{ConnectionId, NodeId, SessionId, Term, WorldId, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_store::{Commit, StoredWorld};

/// The time at which every sample is made and read.
pub const NOW: Time = Time(1_800_000_000_000_000);

const MANAGER: NodeId = NodeId(1);
const GATEWAY: NodeId = NodeId(2);

const RULES: &str = r##"
local Thing = dee.class("Thing", { fields = { count = { default = 0, see = "all" }, bag = { default = {} } } })
function Thing:on_join() self:tell("welcome") end
function Thing:tick() self.count = self.count + 1 end
dee.entity("player", { conceptual = "Thing", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crate", { conceptual = "Thing", dynamic = { kind = "mobile", shape = { ball = 1 } }, visual = { color = "#a16207" } })
dee.entity("wall", { dynamic = { kind = "fixed", shape = { box = { 4, 3, 1 } } } })
"##;
const PLACES: &str =
    "dee.place('a', 'crate', { at = { 5, 1, 5 } }) dee.place('b', 'wall', { at = { 9, 1, 9 } })";
const PLAY: [&str; 4] = [
    "local a = dee.find('a') a.count = 2.5 a.bag = { 1, 'two', { true, a }, at = dee.vector(1, 2, 3) }",
    "local a = dee.find('a') a.bag[3][1] = false table.insert(a.bag, 1, 7) table.remove(a.bag, 2)",
    "local a = dee.find('a') a:every(5, 'tick', { 1 }) a.body:move_to({ 6, 1, 6 }) return a.bag",
    "dee.find('b'):destroy()",
];

/// Adds inputs to a target's corpus.
pub fn sow(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// A small game that puts every kind of row into a store.
pub fn game() -> Folder {
    let files = [("game.toml", "avatar = 'player'"), ("rules/a.lua", RULES), ("worlds/main.lua", PLACES)];
    Folder::from_files(files)
}

/// What the rules store, hear and say in a moment of [`game`].
pub struct Sample {
    pub rules: Conceptual,
    pub commits: Vec<Commit>,
    pub messages: Vec<Message>,
    term: Term,
}

impl Sample {
    /// Opens a zone, lets a player in, and changes fields, timers, bodies and content.
    pub fn play() -> Self {
        let rules = Conceptual::start(game(), StoredWorld::default(), NOW, 1).unwrap();
        let mut sample = Self { rules, commits: Vec::new(), messages: Vec::new(), term: Term(0) };
        for (id, role) in [(MANAGER, Role::Manager), (GATEWAY, Role::Gateway)] {
            let peer = Peer::new(id, "peer", role);
            sample.settle(|rules, out| rules.link_up(NOW, &peer, out));
            sample.messages.push(Message::Roster(vec![peer], Default::default()));
        }
        sample.send(MANAGER, ToConceptual::RollDone(sample.term));
        sample.send(MANAGER, ToConceptual::Opened(vec![ZoneId { world: WorldId::MAIN, x: 0, z: 0 }]));
        let hello = Hello {
            name: "ann".to_owned(),
            session: SessionId(7),
            resuming: false,
            locale: None,
            credential: dee_client_protocol::message::Credential::guest(&"a".repeat(64)),
        };
        sample.send(GATEWAY, ToConceptual::Connect(ConnectionId(1), hello, Default::default()));
        let tune = RulesRequest::Tune { field: "Thing.count".into(), value: "3".into() };
        let evals = PLAY.map(|lua| RulesRequest::Eval(lua.to_owned()));
        for command in evals.into_iter().chain([tune, RulesRequest::Inspect("a".to_owned())]) {
            sample.send(
                MANAGER,
                ToConceptual::Command(RequestId { caller: NodeId(3), number: 1 }, command.by("ann")),
            );
        }
        sample
    }

    fn send(&mut self, from: NodeId, message: ToConceptual) {
        self.messages.push(message.clone().into());
        self.settle(|rules, out| rules.receive(NOW, from, message.into(), out));
    }

    fn settle(&mut self, stir: impl FnOnce(&mut Conceptual, &mut Outbox)) {
        let mut out = Outbox::default();
        stir(&mut self.rules, &mut out);
        self.rules.wake(NOW, &mut out);
        while let Some(commit) = self.rules.take_commit() {
            self.commits.push(commit);
            self.rules.committed(NOW, &mut out);
            self.rules.wake(NOW, &mut out);
        }
        for (_, message) in out.drain() {
            match &message {
                Message::Manager(ToManager::Roll(term, _)) => self.term = *term,
                Message::Manager(ToManager::Answer(_, Err(error))) => {
                    panic!("the sample game fails: {error}")
                }
                _ => {}
            }
            self.messages.push(message);
        }
    }
}
