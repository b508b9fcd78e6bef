//! `dee bench rules`: Lua transfers that are durable before they are answered, against plain SQLite upserts.
//!
//! Unless it goes through a gateway, the benchmark stands in for one, so that verbs go straight to the rules.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use dee_client_protocol::message::{Act, Hello, Reply};
use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_cluster_protocol::limits::MAX_NODE_MESSAGE_BYTES;
use dee_cluster_protocol::message::{Message, ReachInfo, ToConceptual, ToGateway};
use dee_model::ids::{ConnectionId, EntityId, SessionId};
use dee_model::node::{Peer, Role};
use dee_model::value::Value;
use dee_model::wire;
use dee_operator::{WorldArgs, keys};
use dee_transport::link::{BlockingLink, LinkIdentity, dial, random_node_id};
use rusqlite::Connection;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::bank::{self, two_of};
use crate::report::{figure, progress};
use crate::tellers::Tellers;
use crate::world::World;

const SESSIONS: usize = 100;
const IN_FLIGHT_PER_SESSION: usize = 10;
const BASELINE_TRANSFERS_PER_COMMIT: u64 = 100;
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

pub fn rules(entities: u32, duration: Duration, through_gateway: bool) -> Result<Json> {
    ensure!(duration >= Duration::from_secs(1), "measure for at least a second");
    let (mut world, accounts) = bank::open(entities as usize, 0)?;
    progress(format_args!("transferring for {} s", duration.as_secs_f64()));
    let accounts = &accounts[..];
    let mut transfer: Box<dyn FnMut() -> Result<u64>> = if through_gateway {
        let mut tellers = Tellers::sign_in(&world.operator().servers()?)?;
        Box::new(move || tellers.transfer_for(accounts, duration))
    } else {
        let mut players = DirectPlayers::sign_in(&mut world, accounts)?;
        Box::new(move || players.transfer_for(duration))
    };
    let before = world.usage()?;
    let transfers = transfer()?;
    let usage = world.usage()?.since(&before)?;
    let rate = transfers as f64 / (usage.at - before.at).as_secs_f64();

    drop((transfer, world));

    progress("running the baseline");
    let baseline = upserts_per_second(
        &TempDir::with_prefix("dee-bench-")?.path().join("baseline.sqlite"),
        accounts,
        duration,
    )?;
    Ok(json!({
        "transactions_per_second": figure(rate),
        "baseline_per_second": figure(baseline),
        "ratio": figure(rate / baseline),
        "cpu_us_per_transaction": figure(usage.cpu().as_secs_f64() * 1e6 / transfers as f64),
    }))
}

/// Players on a link of our own to the rules.
struct DirectPlayers<'a> {
    link: BlockingLink,
    accounts: &'a [EntityId],
    /// Each session's latest verb.
    numbers: [u64; SESSIONS],
}

impl<'a> DirectPlayers<'a> {
    fn sign_in(world: &mut World, accounts: &'a [EntityId]) -> Result<Self> {
        let nodes = world.operator().status()?.nodes;
        let rules =
            nodes.iter().find(|node| node.peer.role == Role::Conceptual).and_then(|node| node.peer.address);
        let folder = WorldArgs { data: Some(world.folder().join("data")), ..WorldArgs::default() };
        let me = Peer::new(random_node_id(Role::Gateway), "tellers", Role::Gateway);
        let identity =
            LinkIdentity::new(NODE_PROTOCOL_VERSION, me, keys::credential(&folder, Role::Gateway)?);
        let (link, _) =
            dial(rules.context("the rules process is not running")?, Role::Conceptual, &identity)?;
        let mut players = Self { link, accounts, numbers: [0; SESSIONS] };
        for index in 0..SESSIONS as u64 {
            let (name, session) = (format!("teller{index}"), SessionId(rand::random()));
            let hello = Hello {
                name,
                session,
                resuming: false,
                locale: None,
                credential: dee_connection::temporary_guest(),
            };
            players.link.queue(&Message::from(ToConceptual::Connect(
                ConnectionId(index),
                hello,
                Default::default(),
            )));
        }
        for _ in 0..SESSIONS {
            while !matches!(players.receive()?, ToGateway::Admit(..)) {}
        }
        Ok(players)
    }

    fn receive(&mut self) -> Result<ToGateway> {
        match self.link.receive(MAX_NODE_MESSAGE_BYTES, Instant::now() + REPLY_TIMEOUT)? {
            Message::Gateway(ToGateway::Evict(_, reason)) => bail!("a teller was put out: {reason}"),
            Message::Gateway(message) => Ok(message),
            other => bail!("the rules sent {other:?}"),
        }
    }

    /// Answers each reply with another transfer until the time is up, and counts them all.
    fn transfer_for(&mut self, duration: Duration) -> Result<u64> {
        let (started, mut answered, mut in_flight) = (Instant::now(), 0, SESSIONS * IN_FLIGHT_PER_SESSION);
        (0..in_flight).for_each(|index| self.transfer(index % SESSIONS));
        while in_flight > 0 {
            let ToGateway::Reply(session, Reply { refusal, .. }) = self.receive()? else { continue };
            if let Some(reason) = refusal {
                bail!("a transfer was refused: {reason}");
            }
            answered += 1;
            if started.elapsed() < duration { self.transfer(session.0 as usize) } else { in_flight -= 1 }
        }
        Ok(answered)
    }

    fn transfer(&mut self, session: usize) {
        let [target, to] = two_of(self.accounts);
        self.numbers[session] += 1;
        let args = vec![("to".to_owned(), Value::Entity(to))];
        let act = Act { number: self.numbers[session], target, verb: "pay".to_owned(), args };
        self.link.queue(&Message::from(ToConceptual::Act(
            ConnectionId(session as u64),
            act,
            ReachInfo::at(0.0),
        )));
    }
}

/// The same transfers with no Lua and no network: two rows each, synced as the store syncs.
fn upserts_per_second(path: &Path, accounts: &[EntityId], duration: Duration) -> Result<f64> {
    let database = Connection::open(path)?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE entity (id INTEGER PRIMARY KEY, fields BLOB NOT NULL)",
    )?;
    let mut statement =
        database.prepare("INSERT INTO entity VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET fields = ?2")?;
    let mut upsert = |id: EntityId, coins: u64| {
        let fields = wire::encode(&[("coins", Value::Integer(coins.cast_signed()))]);
        statement.execute((id.0.cast_signed(), &fields[..])).map(drop)
    };
    database.execute_batch("BEGIN")?;
    accounts.iter().try_for_each(|id| upsert(*id, 1_000_000))?;
    database.execute_batch("COMMIT")?;

    let (started, mut transfers) = (Instant::now(), 0);
    while started.elapsed() < duration {
        database.execute_batch("BEGIN")?;
        for _ in 0..BASELINE_TRANSFERS_PER_COMMIT {
            transfers += 1;
            two_of(accounts).into_iter().try_for_each(|id| upsert(id, 1_000_000 + transfers))?;
        }
        database.execute_batch("COMMIT")?;
    }
    Ok(transfers as f64 / started.elapsed().as_secs_f64())
}
