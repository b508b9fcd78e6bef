//! Things of value are neither lost nor duplicated.

use dee_cluster_protocol::message::ToConceptual;
use dee_model::ids::ConnectionId;
use dee_model::value::Value;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use crate::rig::{GATEWAY, NEAR, Rig, assert_contains};

const RULES: &str = r#"
local Chest = dee.class("Chest", { fields = { coins = { default = 0, min = 0 }, items = { default = { "sword" } } } })
Chest:verb("put", { args = { coins = { type = "integer" } }, run = function(self, actor, args)
  self.coins = self.coins + args.coins
  actor.coins = actor.coins - args.coins
end })
Chest:verb("take", {
  when = function(self) return #self.items > 0, "It is empty." end,
  run = function(self, actor) table.insert(actor.notes, table.remove(self.items)) end,
})
Chest:verb("smash", { run = function(self) self:destroy() end })
Chest:verb("stuff", { run = function(self, actor)
  actor.coins = 0
  for _ = 1, 100 do table.insert(self.items, string.rep("x", 100000)) end
end })
dee.entity("chest", { conceptual = "Chest" })
"#;

fn chest() -> Rig {
    let mut rig = Rig::new(RULES, r#"dee.place("chest", "chest", {})"#);
    rig.join(1, "ada");
    rig.join(2, "bob");
    rig
}

#[test]
fn of_two_players_who_take_one_item_in_the_same_tick_one_is_refused() {
    for (first, reason) in [("take", "It is empty."), ("smash", "It is not there any more.")] {
        let mut rig = chest();
        let chest = rig.id("chest");
        for (connection, verb) in [(1, first), (2, "take")] {
            let act = rig.next_act(chest, verb, &[]);
            rig.deliver(GATEWAY, ToConceptual::Act(ConnectionId(connection), act, NEAR));
        }
        rig.settle();
        assert_eq!((rig.reply(1), rig.reply(2)), (Some(Ok(())), Some(Err(reason.into()))));
        assert_eq!(rig.eval("#dee.player('bob').notes"), json!(0));
    }
}

#[test]
fn a_transaction_that_grows_an_entity_past_the_size_limit_fails_whole_and_by_name() {
    let mut rig = chest();
    let chest = rig.id("chest");
    assert!(rig.act(1, chest, "stuff", &[]).is_err());
    assert_contains(
        &rig.rules.take_errors()[0],
        r#"Chest.items takes chest "chest" over the entity size limit"#,
    );
    assert_eq!(rig.eval("dee.player('ada').coins, dee.find('chest').items"), json!([100, ["sword"]]));
}

#[test]
fn coins_keep_their_total_and_confirmed_moves_survive_when_the_rules_are_killed_at_random() {
    let (mut rig, mut random, mut confirmed) = (chest(), Pcg64Mcg::seed_from_u64(7), 0);
    let chest = rig.id("chest");
    rig.store.fold_after(500);
    for _ in 0..120 {
        let coins = random.random_range(-60..=60);
        let act = rig.next_act(chest, "put", &[("coins", Value::Integer(coins))]);
        rig.deliver(GATEWAY, ToConceptual::Act(ConnectionId(1), act.clone(), NEAR));
        if random.random_bool(0.3) {
            // The kill comes either side of the commit, and always before the reply.
            let commit = rig.rules.take_commit().filter(|_| random.random_bool(0.5));
            commit.into_iter().for_each(|commit| rig.store.commit(&commit).unwrap());
            rig.restart();
            rig.connect(1, "ada", 1, true);
        }
        confirmed += if rig.act_from(1, act, NEAR).is_ok() { coins } else { 0 };
        assert_eq!(
            rig.eval("dee.find('chest').coins, dee.player('ada').coins"),
            json!([confirmed, 100 - confirmed])
        );
    }
}
