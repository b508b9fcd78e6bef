//! Players who move between real gateways, and one who has yet to sign in.

use dee_connection::{DiskCache, Driver, TitleVisit};
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_replica::{ConnectionState, Event};
use dee_tests::{Process, World, until};
use serde_json::Value as Json;

const RUNNERS: &str = r#"
local Runner = dee.class("Runner", { fields = { waves = { default = 0 } } })
function Runner:on_join()
  if dee.account(self).name ~= "ada" then
    self.body:set({ speed = 0.1 })
    self.body:move_to({ (dee.random() - 0.5) * 600, 1, (dee.random() - 0.5) * 100 })
  end
end
Runner:verb("wave", { range = "self", run = function(self) self.waves = self.waves + 1 end })
dee.entity("runner", {
  conceptual = "Runner",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 30 },
})
"#;

#[test]
fn a_player_who_runs_into_another_region_moves_with_no_verb_lost_and_no_correction() {
    let files = [("game.toml", "avatar = 'runner'"), ("rules/runners.lua", RUNNERS)];
    let mut world = World::launch(&files, &["--gateways", "2"]);
    world.supervisor.until_it_says("Serving");
    let ada = Driver::start("ada", world.server()).unwrap();
    let mut bots = Process::start(&mut world.command(&["bots", "--count", "240", "--json"]));
    world.until_status("the bots are in", |status| status["players"] == 241);

    let (mut way, mut waves, mut is_waiting) = (Vector::x(), 0, false);
    until("ada has moved, and had her last reply", || {
        assert_eq!(ada.state(), ConnectionState::Connected);
        let has_moved = ada.moves() > 0;
        ada.with(|replica, _| {
            if replica.movement().is_some_and(|it| it.position.dot(&way) > 120.0) {
                way = -way;
            }
            replica.set_input(Input::toward(way, 1.0));
            while let Some(event) = replica.poll_event() {
                if let Event::Reply(reply) = event {
                    (waves, is_waiting) = (waves + u64::from(reply.refusal.is_none()), false);
                }
            }
            if !is_waiting && !has_moved {
                replica.act(replica.avatar()?, "wave", Vec::new());
                is_waiting = true;
            }
            (!is_waiting).then_some(())
        })
    });
    let before = ada.with(|replica, _| (replica.set_input(Input::default()), replica.movement()).1.unwrap());
    until("the new gateway has passed on her inputs", || {
        ada.with(|replica, _| replica.settled().then_some(()))
    });
    ada.with(|replica, _| {
        assert!((replica.movement().unwrap().position - before.position).norm() < 1.0);
        assert_eq!(replica.corrections().count, 0);
    });
    assert_eq!(world.eval("dee.player('ada').waves"), waves);
    bots.stop();
    let report: Json = serde_json::from_str(&bots.stdout()).unwrap();
    assert!(report["disconnects"] == 0 && report["moves"].as_u64() > Some(30), "{report}");
}

#[test]
fn a_visitor_is_sent_the_title_screen() {
    let mut world = World::launch(
        &[("game.toml", "title = 'Moth'\n[theme]\ntagline = 'To the light'")],
        &["--advertise-web", "https://play.example.com"],
    );
    world.supervisor.until_it_says("Serving");
    let visit = TitleVisit::open(&world.server(), Some("fr")).unwrap();
    let screen = visit.screen();
    assert_eq!((&*screen.title, screen.theme.tagline.as_deref()), ("Moth", Some("To the light")));
    assert_eq!(screen.page_url.as_deref(), Some("https://play.example.com/"));
    let folder = tempfile::tempdir().unwrap();
    visit.download(&mut DiskCache::open(folder.path()).unwrap()).unwrap();
    assert_eq!(world.json(&["status"])["players"], 0);
}
