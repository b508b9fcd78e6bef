//! A game that notices anything lost or repeated, the clients that play it, and the audit of both.
//!
//! Traders pay numbered coins into a chest. Crates are kicked, by numbered requests, round a yard that
//! straddles four zones, and every fifth payment replaces one of them.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dee_connection::{Driver, Gateways, Server};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::value::Value;
use dee_replica::{ConnectionState, Event};
use dee_tests::until;
use serde_json::{Value as Json, json};

const CRATES: u64 = 24;
const YARD_ZONES: [&str; 4] = ["main:0:0", "main:-1:0", "main:-1:-1", "main:0:-1"];
const PAY_EVERY: Duration = Duration::from_millis(50);
const MAX_UNCONFIRMED: u64 = 8;

const RULES: &str = r#"
local function slip(text) table.insert(dee.find("chest").slips, text) end
local function somewhere() return { dee.random() * 16 - 8, 2, dee.random() * 16 - 8 } end

local Trader = dee.class("Trader", { fields = { coins = { default = 1000000 }, paid = { default = 0 }, joins = { default = 0 } } })
function Trader:on_join() self.joins = self.joins + 1 end
Trader:verb("pay", { range = "self", args = { serial = { type = "integer" } }, run = function(self, _, args)
  if args.serial ~= self.paid + 1 then slip("payment " .. args.serial .. " followed " .. self.paid) end
  local chest = dee.find("chest")
  self.paid, self.coins, chest.coins = args.serial, self.coins - 1, chest.coins + 1
  if args.serial % 5 == 0 then
    local crates = dee.all("crate")
    crates[#crates - dee.random(0, 3)]:destroy()
    dee.spawn("crate", { at = somewhere() })
  end
end })

local Crate = dee.class("Crate", { fields = { kicks = { default = 0 }, answered = { default = 0 } } })
function Crate:on_spawn() self:every(0.5, "kick") end
function Crate:kick()
  if dee.find("chest").closed then return end
  self.kicks = self.kicks + 1
  self.body:impulse({ dee.random() * 10 - 5, 0, dee.random() * 10 - 5 }, "kicked", self.kicks)
end
function Crate:kicked(result, number)
  if number ~= self.answered + 1 or not result.ok then slip("kick " .. number .. " followed " .. self.answered) end
  self.answered = number
end

local Chest = dee.class("Chest", { fields = { coins = { default = 0 }, closed = { default = false }, slips = { default = {} } } })
function Chest:scatter(count) for _ = 1, count do dee.spawn("crate", { at = somewhere() }) end end
-- Barrels stand far off, where they only weigh on the store.
function Chest:stock(first, last)
  for index = first, last do
    dee.spawn("barrel", { at = { 5000 + index // 100 * 16 + index % 10 * 1.2, 0.5, 5000 + index // 10 % 10 * 1.2 }, fields = { grain = index } })
  end
end
dee.class("Barrel", { fields = { grain = { default = 0 } } })

local cube = { box = { 0.8, 0.8, 0.8 } }
dee.entity("trader", { conceptual = "Trader", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crate", { conceptual = "Crate", dynamic = { kind = "mobile", shape = cube, mass = 1, friction = 0.2 } })
dee.entity("barrel", { conceptual = "Barrel", dynamic = { kind = "fixed", shape = cube } })
dee.entity("chest", { conceptual = "Chest" })
dee.entity("wall", { dynamic = { kind = "fixed", shape = { box = { 24, 20, 2 } } } })
"#;

const PLACES: &str = r#"
dee.place("chest", "chest", {})
for _, side in ipairs({ -11, 11 }) do
  dee.place("along" .. side, "wall", { at = { 0, 10, side } })
  dee.place("across" .. side, "wall", { at = { side, 10, 0 }, yaw = 90 })
end
"#;

pub(crate) const FILES: [(&str, &str); 3] = [
    ("game.toml", "avatar = \"trader\"\n[worlds.main]\nzone_size = 32\nspawn = [2, 1, 2]\n"),
    ("rules/market.lua", RULES),
    ("worlds/main.lua", PLACES),
];

/// One player, and its count of what it has asked and been told.
struct Trader {
    name: String,
    driver: Driver,
    avatar: EntityId,
    sent: u64,
    confirmed: u64,
    refusals: Vec<String>,
}

impl Trader {
    fn play(&mut self, open: bool) {
        self.driver.with(|replica, _| {
            while let Some(event) = replica.poll_event() {
                if let Event::Reply(reply) = event {
                    self.confirmed += 1;
                    self.refusals.extend(reply.refusal);
                }
            }
            let heading = (self.sent / 30 * 25_000) as u16;
            replica.set_input(if open {
                Input { heading, throttle: 255, jump: false, ..Input::default() }
            } else {
                Input::default()
            });
            if open && self.sent - self.confirmed < MAX_UNCONFIRMED {
                self.sent += 1;
                replica.act(
                    self.avatar,
                    "pay",
                    vec![("serial".to_owned(), Value::Integer(self.sent as i64))],
                );
            }
        });
    }

    #[track_caller]
    fn assert_undisturbed(&self) {
        let (name, state) = (&self.name, self.driver.state());
        assert!(!matches!(state, ConnectionState::Ended(_)), "{name} has been put out: {state:?}");
        assert!(self.refusals.is_empty(), "{name} was refused: {:?}", self.refusals);
        assert_eq!(self.driver.with(|replica, _| replica.avatar()), Some(self.avatar), "{name}'s avatar");
    }
}

struct Floor {
    traders: Vec<Trader>,
    open: bool,
}

/// A world that serves [`FILES`], with traders at work in it.
pub(crate) struct Market<'a> {
    /// Makes a `dee` command that acts on the world.
    command: &'a dyn Fn(&[&str]) -> Command,
    floor: Arc<Mutex<Floor>>,
    /// Dropping it ends the traders' thread.
    _playing: mpsc::Sender<()>,
    /// The zone and node of each crate when last seen.
    homes: BTreeMap<u64, (Json, Json)>,
    /// How often a crate has been seen in another zone on another node.
    pub(crate) crossings: u64,
}

impl<'a> Market<'a> {
    pub(crate) fn open(command: &'a dyn Fn(&[&str]) -> Command, gateways: &[Server]) -> Self {
        let (_playing, stopped) = mpsc::channel();
        let floor = Arc::new(Mutex::new(Floor { traders: Vec::new(), open: true }));
        let market = Self { command, floor: floor.clone(), _playing, homes: BTreeMap::new(), crossings: 0 };
        market.json(&["eval", &format!("dee.find('chest'):scatter({CRATES})")]);
        for (index, name) in ["ann", "bob", "cat", "dan"].into_iter().enumerate() {
            let driver = Driver::start(name, Gateways::new(gateways).unwrap().skipping(index)).unwrap();
            let avatar = driver.with(|replica, _| replica.avatar()).unwrap();
            let trader =
                Trader { name: name.to_owned(), driver, avatar, sent: 0, confirmed: 0, refusals: vec![] };
            floor.lock().unwrap().traders.push(trader);
        }
        std::thread::spawn(move || {
            while stopped.recv_timeout(PAY_EVERY) == Err(RecvTimeoutError::Timeout)
                && let Ok(mut floor) = floor.lock()
            {
                let open = floor.open;
                floor.traders.iter_mut().for_each(|trader| trader.play(open));
            }
        });
        market
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Json {
        serde_json::from_str(&dee_tests::success((self.command)(args).arg("--json"))).unwrap()
    }

    /// What a command prints, unless it fails, as it may while a process is down.
    fn try_json(&self, args: &[&str]) -> Option<Json> {
        serde_json::from_slice(&(self.command)(args).arg("--json").output().unwrap().stdout).ok()
    }

    /// Waits for a world that is ready, with a status that passes a test.
    #[track_caller]
    pub(crate) fn until_ready(&self, what: &str, passes: impl Fn(&Json) -> bool) -> Json {
        let mut last = LastStatus(None);
        until(what, || {
            last.0 = self.try_json(&["status"]);
            last.0.clone().filter(|status| status["ready"] == true && passes(status))
        })
    }

    /// Waits until every trader has had so many new payments confirmed.
    #[track_caller]
    pub(crate) fn until_paid(&self, payments: u64) {
        let sent: Vec<_> = self.floor.lock().unwrap().traders.iter().map(|trader| trader.sent).collect();
        until("every trader has paid again", || {
            let traders = &self.floor.lock().unwrap().traders;
            traders.iter().for_each(Trader::assert_undisturbed);
            traders.iter().zip(&sent).all(|(trader, sent)| trader.confirmed >= sent + payments).then_some(())
        });
    }

    /// Deals the yard's zones round the dynamic nodes, so that its borders are borders between processes.
    pub(crate) fn deal_zones(&mut self) {
        until("the zones are dealt", || {
            let status = self.try_json(&["status"])?;
            let nodes = crate::yard::nodes(&status).iter().filter(|node| node["role"] == "dynamic");
            let mut deal = YARD_ZONES.into_iter().zip(nodes.cycle());
            deal.try_for_each(|(zone, node)| {
                self.try_json(&["move-zone", zone, node["name"].as_str()?]).map(drop)
            })
        });
        self.homes.clear();
        self.count_crossings();
    }

    pub(crate) fn count_crossings(&mut self) {
        let crates = until("the crates are listed", || self.try_json(&["inspect", "--type", "crate"]));
        for entity in crates.as_array().unwrap() {
            let (zone, node) = (&entity["body"]["zone"], &entity["body"]["node"]);
            let old = self.homes.insert(entity["id"].as_u64().unwrap(), (zone.clone(), node.clone()));
            self.crossings += u64::from(old.is_some_and(|old| old.0 != *zone && old.1 != *node));
        }
    }

    /// Whether the dynamic nodes own one body for each crate and each player.
    pub(crate) fn has_every_body(status: &Json) -> bool {
        total(status, "bodies") == CRATES + total(status, "players")
    }

    /// Ends the trading, checks that everything happened exactly once, and returns the payments confirmed.
    pub(crate) fn audit(&self) -> u64 {
        self.floor.lock().unwrap().open = false;
        until("every payment is confirmed", || {
            self.floor
                .lock()
                .unwrap()
                .traders
                .iter()
                .all(|trader| trader.confirmed >= trader.sent)
                .then_some(())
        });
        let eval = |lua: &str| self.json(&["eval", lua]);
        eval("dee.find('chest').closed = true");
        let answered =
            "for _, it in ipairs(dee.all('crate')) do if it.answered ~= it.kicks then return false end end";
        until("every kick is answered", || (eval(answered) != false).then_some(()));
        assert_eq!(eval("dee.find('chest').slips"), json!({}));
        assert_eq!(eval("#dee.all('crate')"), CRATES);
        assert_eq!(self.json(&["logs", "--errors"]), json!([]));

        let traders = &self.floor.lock().unwrap().traders;
        for trader @ Trader { name, sent, confirmed, .. } in traders {
            trader.assert_undisturbed();
            assert_eq!(sent, confirmed);
            let books =
                eval(&format!("local it = dee.player('{name}') return it.id, it.paid, it.coins, it.joins"));
            assert_eq!(books, json!([trader.avatar, confirmed, 1_000_000 - confirmed, 1]), "{name}");
        }
        let payments = traders.iter().map(|trader| trader.confirmed).sum();
        assert_eq!(eval("dee.find('chest').coins"), payments);

        // With nothing moving, no handoff in flight can hide a second copy from the count.
        let at_rest = |status: &Json| total(status, "awake") == 0 && status["players"] == traders.len();
        let status = self.until_ready("everything is at rest", at_rest);
        assert!(Self::has_every_body(&status), "{status}");
        let crates = self.json(&["inspect", "--type", "crate"]);
        assert!(crates.as_array().unwrap().iter().all(|it| it["body"]["node"].is_string()), "{crates}");
        payments
    }
}

/// Shows what was being waited on, if the wait fails.
struct LastStatus(Option<Json>);

impl Drop for LastStatus {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the last status was {}", self.0.take().unwrap_or_default());
        }
    }
}

fn total(status: &Json, figure: &str) -> u64 {
    crate::yard::nodes(status).iter().map(|node| node[figure].as_u64().unwrap()).sum()
}
