//! Firing, from a client through its gateway and the zones to the rules.

use std::time::Duration;

use dee_model::input::Input;
use dee_model::time::TICK_SECONDS;
use dee_sim::{Cluster, Options};

use crate::yard::{POOR, at, folder, json, spawn};

const GUNS: &str = r#"
local Bullet = dee.class("Bullet", {})
function Bullet:on_hit(other, hit)
  table.insert(dee.find("tally").log, hit.shooter.name .. " hit " .. (other and other.name or "the ground"))
end
dee.entity("bullet", { conceptual = "Bullet", dynamic = { kind = "projectile", shape = { ball = 0.02 }, lifetime = 1 } })
"#;

fn armed(options: Options, rounds: u32) -> Cluster {
    let mut cluster = Cluster::start(folder(&[("rules/guns.lua", GUNS)]), options).unwrap();
    spawn(&mut cluster, "post", "tally", [12.0, 1.0, 12.0]);
    cluster.join("ada").unwrap();
    let arm = format!("{{ projectile = 'bullet', speed = 400, interval = 0.25, rounds = {rounds} }}");
    cluster.eval(&format!("dee.player('ada').body:arm({arm})")).unwrap();
    cluster.advance(2.0);
    cluster
}

#[test]
fn a_runner_on_another_node_is_hit_where_a_shooter_on_a_poor_connection_draws_him() {
    let conditions = dee_sim::Conditions { loss: 0.0, ..POOR };
    let mut cluster = armed(Options { conditions, ..Options::default() }, 4);
    let bob = cluster.join("bob").unwrap();
    cluster.advance(2.0);
    assert!(
        cluster.walk_to("bob", at(4.0, -4.0)).unwrap() && cluster.walk_to("bob", at(-5.0, -4.0)).unwrap()
    );
    cluster.replica("bob").set_input(Input::toward(at(0.0, 1.0), 1.0));
    for _ in 0..4 {
        cluster.advance(0.6);
        let (now, ada) = (cluster.now(), cluster.replica("ada"));
        let aim = ada.drawn(bob, now).unwrap().position - ada.movement().unwrap().position;
        assert!(ada.fire(now, aim));
    }
    cluster.advance(1.0);
    assert_eq!(
        json(&mut cluster, "dee.find('tally').log"),
        format!("{:?}", ["ada hit bob"; 4]).replace(", ", ",")
    );
    assert_eq!(cluster.take_signals("bob").len(), 4);
}

#[test]
fn every_round_strikes_once_through_loss_handoffs_and_a_restart() {
    let mut cluster = armed(Options { conditions: POOR, ..Options::default() }, 20);
    assert!(cluster.walk_to("ada", at(1.0, 4.0)).unwrap());
    for tick in 0..600 {
        if tick == 150 {
            cluster.advance(1.0);
            cluster.restart(Duration::ZERO).unwrap();
        }
        let (now, ada) = (cluster.now(), cluster.replica("ada"));
        ada.set_input(Input::toward(at([-1.0, 1.0][tick / 30 % 2], 0.0), 1.0));
        ada.fire(now, [0.0, -1.0, -8.0].into());
        cluster.advance(TICK_SECONDS);
    }
    cluster.advance(1.0);
    assert_eq!(json(&mut cluster, "#dee.find('tally').log"), "20");
    assert_eq!(json(&mut cluster, "#dee.all('bullet')"), "0");
}
