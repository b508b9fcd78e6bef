//! A cluster of `dee node` on many hosts, with PostgreSQL and standbys, through the faults of a network.

use std::fs;
use std::process::Command;
use std::time::Instant;

use dee_connection::Server;
use dee_model::fingerprint::Fingerprint;
use dee_tests::{Postgres, PostgresOptions, Process, dee, until};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::market::{self, Market};
use crate::network::{Host, Network, in_isolation};
use crate::yard::nodes;

/// What runs on each host. A node is named for its role and its host's place here, as in `gateway-0`.
const LAYOUT: [&[&str]; 4] = [
    &["manager", "conceptual", "dynamic", "gateway"],
    &["manager", "conceptual"],
    &["dynamic", "gateway"],
    &["dynamic"],
];
const LINK_PORTS: [(&str, u16); 4] =
    [("manager", 7700), ("conceptual", 7701), ("dynamic", 7702), ("gateway", 7703)];
const PLAY_PORT: u16 = 7777;

struct Cluster {
    hosts: Vec<Host>,
    postgres: Postgres,
    folder: TempDir,
}

impl Cluster {
    fn new(network: &Network) -> Self {
        let (folder, database) = (TempDir::new().unwrap(), network.add(100));
        let options =
            PostgresOptions { listen: database.address(), prefix: database.prefix(), ..Default::default() };
        let postgres = Postgres::start_with(options);
        let url = postgres.url();
        for (path, text) in
            [("secret", "what only this cluster knows\n"), ("store", &url)].iter().chain(&market::FILES)
        {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self { hosts: (1..=LAYOUT.len() as u8).map(|number| network.add(number)).collect(), postgres, folder }
    }

    fn managers(&self) -> String {
        format!("{}:7700,{}:7700", self.hosts[0].address(), self.hosts[1].address())
    }

    /// An operator's command, from a machine that has only the secret and the game.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = dee(args);
        command.args(["--join", &self.managers(), "--secret-file", "secret"]).current_dir(&self.folder);
        command
    }

    /// Starts a node, and starts it again whenever it ends, as systemd or Kubernetes would.
    fn start(&self, place: usize, role: &str) -> Process {
        let (host, port) = (self.hosts[place], LINK_PORTS.iter().find(|it| it.0 == role).unwrap().1);
        let mut command = Command::new("ip");
        command.args(&host.prefix()[1..]).args(["sh", "-c", "while :; do \"$@\"; sleep 0.5; done", "sh"]);
        command.arg(dee(&[]).get_program()).args(["node", role, "--name", &format!("{role}-{place}")]);
        command.args(["--bind", &format!("0.0.0.0:{port}"), "--advertise", &host.address().to_string()]);
        command.env("DEE_SECRET_FILE", "secret").current_dir(&self.folder);
        match role {
            "manager" => command.args(["--store-file", "store"]),
            "conceptual" => command.args(["--store-file", "store", "--join", &self.managers()]),
            "gateway" => {
                command.args(["--listen", &format!("0.0.0.0:{PLAY_PORT}"), "--join", &self.managers()])
            }
            _ => command.args(["--join", &self.managers()]),
        };
        Process::start(&mut command)
    }

    fn boot(&self, place: usize) -> Vec<Process> {
        LAYOUT[place].iter().map(|role| self.start(place, role)).collect()
    }

    fn gateways(&self, status: &Json) -> Vec<Server> {
        let fingerprint: Fingerprint = status["fingerprint"].as_str().unwrap().parse().unwrap();
        [0, 2]
            .map(|place| Server {
                address: (self.hosts[place].address(), PLAY_PORT).into(),
                trust: fingerprint.into(),
            })
            .into()
    }
}

fn names(status: &Json) -> Vec<&str> {
    nodes(status).iter().map(|node| node["name"].as_str().unwrap()).collect()
}

/// Waits until the world serves, with every player and body, from these hosts and no others.
#[track_caller]
fn until_served_from(market: &mut Market, places: &[usize], after: &str) -> Json {
    let began = Instant::now();
    let roles = places.iter().flat_map(|place| LAYOUT[*place]);
    let count = 2 + roles.filter(|role| ["dynamic", "gateway"].contains(role)).count();
    let is_there = |name: &&str| places.iter().any(|place| name.ends_with(&format!("-{place}")));
    market.until_paid(1);
    let status = market.until_ready(&format!("it serves after {after}"), |status| {
        let names = names(status);
        names.len() == count
            && names.iter().all(is_there)
            && status["players"] == 4
            && Market::has_every_body(status)
    });
    println!("{:.2?} after {after}, it is served by {:?}", began.elapsed(), names(&status));
    market.deal_zones();
    market.until_paid(20);
    market.count_crossings();
    status
}

#[test]
#[ignore = "needs root, to make network namespaces"]
fn across_namespaces_a_cluster_survives_a_lost_host_a_partition_and_a_database_restart() {
    in_isolation(|network| {
        let cluster = std::cell::RefCell::new(Cluster::new(&network));
        let (boot, hosts) = (|place| cluster.borrow().boot(place), cluster.borrow().hosts.clone());
        let command = |args: &[&str]| cluster.borrow().command(args);
        let succeeds = |args: &[&str]| command(args).output().ok().filter(|output| output.status.success());
        let (first, _others) = (boot(0), [boot(2), boot(3)]);
        until("the game is pushed", || succeeds(&["reload", "--game", "."]));
        let _standbys = boot(1);
        let status = until("there is a status", || succeeds(&["status", "--json"]));
        let gateways = cluster.borrow().gateways(&serde_json::from_slice(&status.stdout).unwrap());
        let mut market = Market::open(&command, &gateways);
        let status = until_served_from(&mut market, &[0, 1, 2, 3], "the start");
        assert_eq!(names(&status)[..2], ["manager-0", "conceptual-0"]);

        // It goes silent first, so that no connection is closed politely.
        hosts[0].maroon();
        drop(first);
        until_served_from(&mut market, &[1, 2, 3], "the loss of a host with one of every role");
        hosts[0].connect();
        let _first = boot(0);
        let status = until_served_from(&mut market, &[0, 1, 2, 3], "its return");
        assert_eq!(names(&status)[..2], ["manager-1", "conceptual-1"]);

        // The manager, the rules, a dynamic node and every player's gateway live on, and hear each other.
        [hosts[1], hosts[2]].into_iter().for_each(Host::maroon);
        until_served_from(&mut market, &[0, 3], "a partition");
        [hosts[1], hosts[2]].into_iter().for_each(Host::connect);
        until_served_from(&mut market, &[0, 1, 2, 3], "its end");

        cluster.borrow_mut().postgres.crash();
        cluster.borrow_mut().postgres.start_again();
        until_served_from(&mut market, &[0, 1, 2, 3], "a crash and restart of the database");

        let payments = market.audit();
        assert!(market.crossings > 0, "no crate crossed a border, so nothing was tried");
        println!("{payments} payments, {} crossings seen", market.crossings);
    });
}
