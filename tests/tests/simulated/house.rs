//! What the bundled house promises that its own tests cannot show: new content, and a long stay.
//!
//! `HOUSE_DAYS=7` runs that many game days of 20 minutes.

use std::path::Path;

use dee_admin_protocol::versions::ReloadMode;
use dee_admin_protocol::{AdminRequest, RulesRequest};
use dee_compiler::Folder;
use dee_sim::{Cluster, Options};

use crate::yard::json;

const HOUSE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/games/house");
const DAY_S: f64 = 1200.0;

fn house() -> Folder {
    Folder::read(Path::new(HOUSE)).unwrap()
}

#[test]
fn a_coffee_machine_dropped_in_as_one_file_gets_used() {
    let mut cluster = Cluster::start(house(), Options::default()).unwrap();
    cluster.advance(5.0);
    let coffee = std::fs::read(format!("{HOUSE}/extras/coffee_machine.lua")).unwrap();
    let mut files = Vec::from_iter(house().files().map(|(path, bytes)| (path.to_owned(), bytes.clone())));
    files.push(("rules/coffee_machine.lua".to_owned(), coffee.into()));
    let reload = RulesRequest::Reload {
        files,
        known: Vec::new(),
        source: String::new(),
        mode: ReloadMode::Asked,
        dry_run: false,
    }
    .by("test");
    cluster.command(AdminRequest::Rules(reload)).unwrap();
    let is_used = (0..180).any(|_| {
        cluster.advance(1.0);
        json(&mut cluster, "(dee.all('coffee_machine')[1] or {}).occupied") == "true"
    });
    assert!(is_used);
    assert_eq!(cluster.take_script_errors(), [""; 0]);
}

#[test]
fn four_residents_stay_fed_and_rested() {
    let days = std::env::var("HOUSE_DAYS").map_or(0.2, |days| days.parse().unwrap());
    let mut cluster = Cluster::start(house(), Options::default()).unwrap();
    let mut least = [100.0_f64; 2];
    for _ in 0..(days * DAY_S / 5.0) as u32 {
        cluster.advance(5.0);
        for (need, least) in ["hunger", "energy"].iter().zip(&mut least) {
            let each = ["alma", "bruno", "cleo", "dev"].map(|name| format!("dee.find('{name}').{need}"));
            *least =
                least.min(json(&mut cluster, &format!("math.min({})", each.join(", "))).parse().unwrap());
        }
    }
    println!("over {days} days, hunger was never below {:.0}, nor energy below {:.0}", least[0], least[1]);
    assert!(least.iter().all(|least| *least > 30.0), "{least:?}");
    assert_eq!(cluster.take_script_errors(), [""; 0]);
}
