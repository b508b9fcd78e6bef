//! Assets on their way to a player who has none.

use std::time::Duration;

use dee_compiler::Folder;
use dee_model::space::Vector;
use dee_replica::CacheRequest;
use dee_sim::{Cluster, Conditions, Options};

const RULES: &str = r#"
local Player = dee.class("Player", {})
Player:verb("wave", { range = "self", run = function() end })
dee.entity("player", { conceptual = "Player", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
"#;

/// A silent WAV file of about this size.
fn sound(bytes: u32) -> Vec<u8> {
    let numbers = |numbers: &[u32]| Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
    let format = numbers(&[16, 0x1_0001, 22_050, 44_100, 0x10_0002]);
    [
        b"RIFF",
        &numbers(&[bytes + 36])[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &numbers(&[bytes]),
        &vec![0; bytes as usize],
    ]
    .concat()
}

#[test]
fn on_a_megabit_link_a_player_walks_at_once_and_fifty_megabytes_of_assets_do_not_hold_up_a_verb() {
    let sounds = (0..101).map(|number| (format!("assets/{number}.wav"), sound(500_000 + 2 * number)));
    let text = [("game.toml", "avatar = 'player'"), ("rules/player.lua", RULES)];
    let files = sounds.chain(text.map(|(path, text)| (path.to_owned(), text.into())));
    let conditions = Conditions {
        delay: Duration::from_millis(40),
        down_bytes_per_second: Some(125_000),
        ..Conditions::default()
    };
    let mut cluster =
        Cluster::start(Folder::from_files(files), Options { conditions, ..Options::default() }).unwrap();

    let began = cluster.now();
    let avatar = cluster.join("ada").unwrap();
    let replica = cluster.replica("ada");
    let assets = replica.catalog().assets.clone();
    replica.use_cache();
    for (name, asset) in &assets {
        replica.fetch(asset.hash, asset.bytes, if name == "77.wav" { 1.0 } else { 30.0 });
    }
    assert!(replica.progress().total_bytes > 50_000_000);
    assert!(cluster.walk_to("ada", Vector::new(2.0, 0.0, 0.0)).unwrap());
    assert!(cluster.now().seconds_after(began) < 3.0);

    for _ in 0..10 {
        cluster.advance(0.5);
        let (asked, number) = (cluster.now(), cluster.replica("ada").act(avatar, "wave", Vec::new()));
        assert_eq!(cluster.reply_to("ada", number).unwrap(), None);
        assert!(cluster.now().seconds_after(asked) < 0.25, "{}", cluster.now().seconds_after(asked));
    }
    let first = cluster.replica("ada").poll_cache_request();
    assert!(
        matches!(first, Some(CacheRequest::Store(hash, Ok(_))) if hash == assets["77.wav"].hash),
        "the nearest has come"
    );
}
