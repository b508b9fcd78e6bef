//! Formats: worlds that earlier releases wrote open whole, and an upgrade happens once or not at all.
//!
//! The fixtures are never rewritten. `format-2.*` hold every kind of row and of logged change. `released-2.*`
//! were made by the last release with format 2, through its commands.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use dee_admin_protocol::RulesRequest;
use dee_client_protocol::message::{Act, ToClient};
use dee_cluster_protocol::record::{Action, Event, KindState, Place, Probe, SpatialQuery};
use dee_compiler::Folder;
use dee_model::ids::ContentVersion;
use dee_model::interface::built_in::ANSWER;
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_model::wire;
use dee_store::{STORE_FORMAT, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::rig::{Files, Rig, assert_contains, folder, game};
use crate::site::{COUNT_ALL, Site};

on_both!(
    a_backup_of_format_2_restores_whole,
    a_store_of_format_2_opens_whole,
    a_world_that_the_release_with_format_2_made_opens_whole,
    a_store_and_a_backup_of_format_3_open_whole,
    a_store_and_a_backup_of_format_4_open_whole,
    a_store_of_format_2_is_backed_up_as_it_is,
    an_upgrade_that_fails_leaves_the_store_as_it_was,
    a_store_of_an_unknown_format_is_refused,
);

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/fixtures").join(name)
}

fn install(site: &Site, name: &str) {
    match site {
        Site::Sqlite(_) => _ = fs::copy(fixture(&format!("{name}.sqlite")), site.path()).unwrap(),
        Site::Postgres(_) => site.run(&fs::read_to_string(fixture(&format!("{name}.sql"))).unwrap()),
    }
}

fn format_of(site: &Site) -> i64 {
    site.number(site.pick("PRAGMA user_version", "SELECT format FROM header"))
}

/// Starts the rules on the content that the store has.
fn resume(site: &Site) -> Rig {
    let mut store = site.open();
    Rig::with(texts(&dee_conceptual::stored_folder(&store.load().unwrap()).unwrap()), store)
}

fn texts(folder: &Folder) -> Files {
    folder.files().map(|(path, text)| (path.to_owned(), str::from_utf8(text).unwrap().to_owned())).collect()
}

fn a_backup_of_format_2_restores_whole(site: &Site) {
    site.location().restore(File::open(fixture("format-2.backup")).unwrap()).unwrap();
    assert_eq!(format_of(site), i64::from(STORE_FORMAT));
    check(site);
}

fn a_store_of_format_2_opens_whole(site: &Site) {
    install(site, "format-2");
    drop(site.open());
    assert_eq!(format_of(site), i64::from(STORE_FORMAT));
    check(site);
}

fn a_world_that_the_release_with_format_2_made_opens_whole(site: &Site) {
    install(site, "released-2");
    check_released(site);
    site.clear();
    site.location().restore(File::open(fixture("released-2.backup")).unwrap()).unwrap();
    check_released(site);
}

fn check_released(site: &Site) {
    let mut rig = resume(site);
    // Of 100 destroyed moths, three are referred to and one has the last id. The vault and a bot's avatar exist.
    assert_eq!(site.number("SELECT count(*) FROM state WHERE kind = 3"), 6);
    let lua = "local v = dee.find('vault') return { v.toll, v.fee, #v.notes, dee.player('bot1').coins,
        v.last.name, v.last.type, v.seen[1].name, next(v.seen, 1).name, dee.spawn('moth').id }";
    assert_eq!(rig.eval(lua), json!([1, 5, 2000, 7, "m10", "moth", "m60", "m20", 103]));
    let backup = site.backup();
    assert!(backup.windows(10).any(|text| text == b"$argon2id$"));

    let versions = rig.versions();
    let summaries = Vec::from_iter(versions.iter().map(|version| version.summary.as_str()));
    assert_eq!(summaries, ["first start", "reload", "tune Vault.fee 5", "reload", "rollback to 3"]);
    assert_contains(&versions[2].diff, "+Vault.fee = 5");
    assert_contains(&versions[3].diff, "+  toll = { default = 2 }");
    for (version, letter, fields) in [(4, "c", [2, 5]), (1, "a", [1, 1]), (5, "b", [1, 5])] {
        rig.change(RulesRequest::Rollback { version: Some(ContentVersion(version)) }.by("ada")).unwrap();
        assert_eq!(rig.eval("{ dee.find('vault').toll, dee.find('vault').fee }"), json!(fields));
        assert!(
            *dee_conceptual::stored_folder(&site.snapshot()).unwrap().get("assets/map.bin").unwrap()
                == letter.repeat(3000)
        );
    }
}

/// Opening a store of format 2 leaves its bodies, requests and placements encoded as they were, as the release with
/// format 3 did. With its number set back, it is the store that that release made of it.
fn a_store_and_a_backup_of_format_3_open_whole(site: &Site) {
    check_relabelled(site, 3);
}

/// Format 4 also left them as they were. Its looks have no sign.
fn a_store_and_a_backup_of_format_4_open_whole(site: &Site) {
    check_relabelled(site, 4);
}

fn check_relabelled(site: &Site, format: u8) {
    install(site, "format-2");
    drop(site.open());
    site.run(&format!("{} = {format}", site.pick("PRAGMA user_version", "UPDATE header SET format")));
    let backup = site.backup();
    assert_eq!(backup[8], format);
    check(site);
    assert_eq!(format_of(site), i64::from(STORE_FORMAT));
    site.clear();
    site.location().restore(&backup[..]).unwrap();
    assert_eq!(format_of(site), i64::from(STORE_FORMAT));
    check(site);
}

#[test]
fn requests_and_events_of_format_3_decode() {
    #[derive(Serialize)]
    enum Old {
        MoveTo((u64, Vector, Option<f64>, bool, Option<()>)),
        Ask((Option<Vector>, Box<Self>)),
        Overlap { radius_m: f64 },
        Answered { request: u64, refusal: Option<()>, position: Vector, velocity: Vector, found: [(); 0] },
        Character { input: u32, momentum: Vector, grounded: bool },
    }
    fn upgraded<T: DeserializeOwned>(old: Old) -> T {
        wire::decode(&wire::encode(&old)).unwrap()
    }
    let (position, velocity) = (Vector::x(), Vector::y());
    let place = Place { position, yaw: Some(1.0), nearest_free: true, ..Place::default() };
    assert_eq!(Action::MoveTo(place), upgraded(Old::MoveTo((0, position, Some(1.0), true, None))));
    let query = SpatialQuery { from: None, probe: Probe::Overlap { radius_m: 2.0, arc: None, sight: false } };
    assert_eq!(Action::Query(query), upgraded(Old::Ask((None, Box::new(Old::Overlap { radius_m: 2.0 })))));
    let answer = upgraded(Old::Answered { request: 1, refusal: None, position, velocity, found: [] });
    assert!(matches!(answer, Event::Answered { request: 1, rotation, .. } if rotation.angle() == 0.0));
    let state = upgraded(Old::Character { input: 7, momentum: velocity, grounded: true });
    assert!(matches!(state, KindState::Character { grounded: true, relocations: 0, .. }));
}

fn a_store_of_format_2_is_backed_up_as_it_is(site: &Site) {
    install(site, "format-2");
    assert!(site.backup() == fs::read(fixture("format-2.backup")).unwrap());
    assert_eq!(format_of(site), 2);
}

fn an_upgrade_that_fails_leaves_the_store_as_it_was(site: &Site) {
    install(site, "format-2");
    let before = site.backup();
    site.run(site.pick(
        "CREATE TRIGGER jam BEFORE UPDATE ON header BEGIN SELECT raise(ABORT, 'jam'); END",
        "ALTER TABLE header ADD CONSTRAINT jam CHECK (format = 2)",
    ));
    assert_contains(&Store::open_at(&site.location()).map(drop).unwrap_err().to_string(), "jam");
    assert!(site.backup() == before);
    site.run(site.pick("DROP TRIGGER jam", "ALTER TABLE header DROP CONSTRAINT jam"));
    check(site);
}

fn a_store_of_an_unknown_format_is_refused(site: &Site) {
    site.fill();
    let backup = site.backup();
    for (format, reason) in [
        (1, "has format 1, which no release of DEE wrote"),
        (9, &format!("has format 9 and this release of DEE reads format {STORE_FORMAT}")),
    ] {
        site.run(&format!("{} = {format}", site.pick("PRAGMA user_version", "UPDATE header SET format")));
        assert_contains(&site.refusal().to_string(), reason);
        assert_contains(&site.location().back_up(Vec::new()).unwrap_err().to_string(), reason);
        assert_contains(&site.location().restore(&backup[..]).unwrap_err().to_string(), reason);
    }
}

#[test]
fn a_publication_for_all_tables_stops_neither_a_new_store_nor_an_upgrade() {
    let site = Site::postgres();
    site.run("CREATE PUBLICATION everything FOR ALL TABLES");
    site.fill();
    site.chests().eval(COUNT_ALL);
    site.clear();
    install(&site, "format-2");
    check(&site);
}

#[test]
fn a_field_that_a_bundled_package_has_dropped_does_not_keep_an_older_world_from_starting() {
    let mut today = game("dee.entity('guest', { conceptual = 'Talker' })", "dee.place('ada', 'guest', {})");
    today.insert("game.toml".to_owned(), "packages = ['chat']".to_owned());
    let today = texts(&folder(&today).with_bundled_packages());
    let (path, mut earlier) = ("chat/rules/talker.lua", today.clone());
    earlier
        .insert(path.to_owned(), today[path].replacen("fields = {", "fields = { mood = { default = 0 },", 1));
    let mut rig = Rig::with(earlier, Store::in_memory().unwrap());
    rig.eval("dee.find('ada').mood = 7");
    // The game's own copy of a package is its own to migrate.
    assert_contains(&rig.save(path, &format!("{} ", today[path])).unwrap_err(), "would be dropped");
    rig.files = today;
    rig.restart();
    rig.refuses("dee.find('ada').mood", "has no field");
    rig.change(RulesRequest::Rollback { version: None }.by("ada")).unwrap();
    assert_eq!(rig.eval("dee.find('ada').mood"), json!(7));
}

fn check_screens_and_holders(rig: &mut Rig) {
    assert!(rig.files["assets/map.txt"] == "X");
    assert!(rig.take_client_messages(2).iter().any(|it| matches!(it, ToClient::Panel(Some(_)))));
    let lamp = rig.id("lamp");
    let answer = [("dialog", Value::Integer(1)), ("choice", "gold".into())];
    let answer = Act { number: 9, ..rig.next_act(lamp, ANSWER, &answer) };
    rig.act_from(2, answer, Default::default()).unwrap();
    let rub = Act { number: 10, ..rig.next_act(lamp, "rub", &[]) };
    assert_contains(&rig.act_from(2, rub, Default::default()).unwrap_err(), "Wait");
    let lua = "local lamp, ada = dee.find('lamp'), dee.player('ada')
        return { lamp.oil, lamp.log, lamp.look.label, lamp.holder == ada, dee.channel('guild'):has(ada),
          dee.world('cave#1'):find('torch').type, dee.instance('cave').name }";
    assert_eq!(rig.eval(lua), json!([39, ["genie", "gold"], "Old lamp", true, true, "lamp", "cave#2"]));
}

/// Checks everything that is in the `format-2` fixtures.
fn check(site: &Site) {
    let mut rig = resume(site);
    let fields =
        "local c = dee.find('cart') return { c.gold, c.toll, c.label, c.open, c.owner.coins, c.home.y }";
    assert_eq!(rig.eval(fields), json!([15.5, 2, "café", true, 90, 2.5]));
    assert_eq!(
        rig.eval("{ not dee.find('doomed'), #dee.all('crate'), #dee.all('wall') }"),
        json!([true, 2, 1])
    );
    rig.connect(2, "ada", 1, true);
    assert_eq!(rig.told(), ["welcome"]);
    let cart = rig.id("cart");
    assert_eq!((rig.act(2, cart, "pay", &[]), rig.eval("dee.player('ada').coins")), (Ok(()), json!(90)));
    let mut record = rig.own(cart);
    assert_eq!(record.pose.position.x, 7.5);
    record.applied += 1;
    let (request, position, velocity) = (record.applied, record.pose.position, Vector::zeros());
    rig.report(
        &mut record,
        Event::Answered {
            request,
            refusal: None,
            position,
            velocity,
            found: Vec::new(),
            rotation: Default::default(),
        },
    );
    rig.advance(61.0);
    assert_eq!(rig.eval("dee.find('cart').log"), json!(["first", "second", "answer", "timer"]));
    check_screens_and_holders(&mut rig);
    rig.change(RulesRequest::Rollback { version: None }.by("ada")).unwrap();
    assert_eq!(rig.eval("dee.find('cart').toll"), json!(1));
}
