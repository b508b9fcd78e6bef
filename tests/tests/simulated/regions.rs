//! Players who move to the gateways of their regions.

use std::collections::BTreeSet;

use dee_model::input::Input;
use dee_model::space::Vector;
use dee_sim::{Cluster, Options};

use crate::yard::{folder, json};

const WALKERS: &str = r#"
local Walker = dee.class("Walker", { fields = { waves = { default = 0 } } })
function Walker:on_join() self.body:move_to({ (dee.random() - 0.5) * 1500, 1, dee.random() * 60 }) end
Walker:verb("wave", { range = "self", run = function(self) self.waves = self.waves + 1 end })
dee.entity("walker", { conceptual = "Walker", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
"#;
const WAVES: u64 = 30;

/// Enough walkers for regions, scattered over three gateways.
fn crowd() -> (Cluster, Vec<String>) {
    let game = folder(&[("game.toml", "avatar = 'walker'"), ("rules/walkers.lua", WALKERS)]);
    let mut cluster = Cluster::start(game, Options { gateways: 3, ..Options::default() }).unwrap();
    let names = Vec::from_iter((0..210).map(|number| format!("walker{number}")));
    names.iter().for_each(|name| _ = cluster.join(name).unwrap());
    (cluster, names)
}

/// Everyone walks and waves five times a second, with `between` called after each wave. All must run once.
fn walk_and_wave(cluster: &mut Cluster, names: &[String], mut between: impl FnMut(&mut Cluster)) {
    for _ in 0..WAVES {
        for name in names {
            let replica = cluster.replica(name);
            replica.set_input(Input::toward(Vector::z(), 1.0));
            replica.act(replica.avatar().unwrap(), "wave", Vec::new());
        }
        cluster.advance(0.2);
        between(cluster);
    }
    names.iter().for_each(|name| cluster.replica(name).set_input(Input::default()));
    assert!(cluster.advance_until(30.0, |cluster| names.iter().all(|name| cluster.replica(name).settled())));
    let exact = format!(
        "(function() local n = 0 for _, it in ipairs(dee.all('Walker')) do n = n + (it.waves == {WAVES} and 1 or 0) end return n end)()"
    );
    assert_eq!(json(cluster, &exact), names.len().to_string());
}

#[test]
fn walkers_move_to_their_regions_with_no_correction_and_every_verb_runs_once() {
    let (mut cluster, mut names) = crowd();
    walk_and_wave(&mut cluster, &names, |cluster| {
        assert!(names.iter().all(|name| cluster.replica(name).is_admitted()));
    });
    assert!(names.iter().all(|name| cluster.replica(name).corrections().count == 0));
    names.sort_by_key(|name| cluster.replica(name).movement().unwrap().position.x as i64);
    for third in names.chunks(70) {
        assert_eq!(BTreeSet::from_iter(third[15..55].iter().map(|name| cluster.gateway_of(name))).len(), 1);
    }
}

#[test]
fn every_verb_runs_once_when_a_gateway_dies_during_moves() {
    let (mut cluster, names) = crowd();
    let gateways = |cluster: &Cluster| Vec::from_iter(names.iter().map(|name| cluster.gateway_of(name)));
    let mut at_first = Some(gateways(&cluster));
    walk_and_wave(&mut cluster, &names, |cluster| {
        if at_first.take_if(|at_first| *at_first != gateways(cluster)).is_some() {
            cluster.kill("gateway-2");
        }
    });
    assert_eq!(at_first, None, "nobody moved");
}
