//! Players deal at the auctions and the guild bank while processes are killed, and no coin or item is made or lost.

use std::time::Duration;

use dee_compiler::Folder;
use dee_model::node::Role;
use dee_model::value::Value;
use dee_sim::{Cluster, Options};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const MERCHANTS: [&str; 4] = ["ada", "bob", "cy", "di"];
/// The rules are listed thrice, since they hold the goods.
const VICTIMS: [(&str, Role); 6] = [
    ("conceptual", Role::Conceptual),
    ("conceptual", Role::Conceptual),
    ("conceptual", Role::Conceptual),
    ("gateway-1", Role::Gateway),
    ("manager", Role::Manager),
    ("dynamic-1", Role::Dynamic),
];
const KILLS: usize = 12;

fn eval(cluster: &mut Cluster, lua: &str) -> Value {
    cluster.eval(&format!("local counter = dee.find('counter') {lua}")).unwrap()
}

/// Has every merchant send a deal, and waits for no reply.
fn send_deals(cluster: &mut Cluster) {
    let deals = MERCHANTS.map(|name| eval(cluster, &format!("return counter:suggest(dee.player('{name}'))")));
    for (name, deal) in MERCHANTS.into_iter().zip(deals) {
        let Value::Table(deal) = deal else { panic!("{deal:?} is no deal") };
        let deal = Vec::from_iter(deal.values());
        let [Value::Entity(target), Value::Text(verb), args @ ..] = &deal[..] else { panic!("{deal:?}") };
        let args = args.chunks(2).map(|pair| match pair {
            [Value::Text(name), value] => (name.clone(), (*value).clone()),
            _ => panic!("{pair:?} is no argument"),
        });
        cluster.replica(name).act(*target, verb, args.collect());
    }
}

fn trade_under_kills(seed: u64) {
    let folder = Folder::read(&super::content("../tests/games/trade")).unwrap();
    let options = Options { seed, commit_delay: Duration::from_millis(30), ..Options::default() };
    let (mut cluster, mut random) = (Cluster::start(folder, options).unwrap(), Pcg64::seed_from_u64(seed));
    for name in MERCHANTS {
        cluster.join(name).unwrap();
    }
    for _ in 0..KILLS {
        for _ in 0..random.random_range(4..10) {
            send_deals(&mut cluster);
            // The last of these waits ends with deals on the wire, in the rules or in a commit.
            cluster.advance(random.random_range(0.0..0.06));
        }
        let (victim, role) = *VICTIMS.choose(&mut random).unwrap();
        cluster.kill(victim);
        cluster.advance(random.random_range(0.0..4.0));
        cluster.start_node(role, victim).unwrap();
        assert!(cluster.advance_until(30.0, |cluster| cluster.ready()), "seed {seed}: {victim} stayed down");
        cluster.advance(4.0);
        eval(&mut cluster, "counter:audit()");
    }
    cluster.restart(Duration::from_secs(100)).unwrap();
    cluster.advance(1.0);
    let end = "counter:audit()
        return #counter:lots() == 0 and counter.takings > 0 and #dee.all('guild')[1].ledger == 20";
    assert_eq!(eval(&mut cluster, end), Value::Boolean(true), "seed {seed}: too little was traded");
    assert_eq!(cluster.take_script_errors(), [""; 0], "seed {seed}");
}

#[test]
fn kills_at_random_make_and_lose_no_coin_or_item() {
    (0..8).for_each(trade_under_kills);
}
