//! Formats: worlds that earlier releases wrote open whole, and an upgrade happens once or not at all.
//!
//! The fixtures are never rewritten. When `Format::CURRENT` gains a step, `DEE_NEW_FIXTURES=1` adds that
//! format's, and its number joins `FIXTURES`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use dee_conceptual::{Format, Store, StoreError, Stored, Upgrade};
use dee_protocol::client::{Act, ToClient};
use dee_protocol::interface::built_in::ANSWER;
use dee_protocol::operator::RulesCommand;
use dee_protocol::record::Event;
use dee_protocol::space::Vector;
use dee_protocol::value::Value;
use serde_json::json;

use crate::rig::{Rig, assert_says, game};
use crate::site::{Site, backup_of};

const FIXTURES: &[u32] = &[1, 2];

on_both!(
    an_older_store_is_upgraded_once_and_then_refused_by_the_older_release,
    an_upgrade_that_fails_leaves_the_store_as_it_was,
    a_backup_of_every_earlier_format_restores_whole,
    a_store_of_every_earlier_format_opens_whole,
);

/// The format of an imagined next release.
fn next_format(step: Upgrade) -> Format {
    Format([Format::CURRENT.0, &[step]].concat().leak())
}

fn other_world(_: Stored) -> Result<Stored, StoreError> {
    Rig::new("", "dee.place('box', 'crate', { at = { 1, 1, 1 } })").store.load()
}

fn failure(_: Stored) -> Result<Stored, StoreError> {
    Err(StoreError::Other("this step fails".to_owned()))
}

fn an_older_store_is_upgraded_once_and_then_refused_by_the_older_release(site: &Site) {
    site.fill();
    let expected = other_world(site.snapshot()).unwrap();
    for step in [other_world, failure] {
        assert!(Store::open_as(&site.location(), next_format(step)).unwrap().load().unwrap() == expected);
    }
    let known = Format::CURRENT.number();
    let newer = format!("has format {} and this release of DEE reads format {known}", known + 1);
    assert_says(&site.refusal().to_string(), &newer);
    assert_says(&site.location().snapshot().unwrap_err().to_string(), &newer);
    assert_says(&site.location().restore(&expected).unwrap_err().to_string(), &newer);
}

fn an_upgrade_that_fails_leaves_the_store_as_it_was(site: &Site) {
    site.fill();
    let before = site.snapshot();
    site.run(site.pick(
        "CREATE TRIGGER jam BEFORE INSERT ON state BEGIN SELECT raise(ABORT, 'jam'); END",
        "ALTER TABLE state ADD CONSTRAINT jam CHECK (false) NOT VALID",
    ));
    for (step, reason) in [(failure as Upgrade, "this step fails"), (other_world, "jam")] {
        let error = Store::open_as(&site.location(), next_format(step)).map(drop).unwrap_err();
        assert_says(&error.to_string(), reason);
        assert!(site.open().load().unwrap() == before);
    }
}

#[test]
fn an_older_backup_is_upgraded_as_it_is_read() {
    let backup = backup_of(&Rig::new("", "").store.load().unwrap());
    let read = Stored::read_backup(&backup[..], next_format(other_world)).unwrap();
    assert!(read == other_world(Stored::default()).unwrap());
}

const RULES: &str = r#"
local Cart = dee.class("Cart", { fields = {
  gold = { default = 5 }, toll = { default = 1 }, label = { default = "" }, open = { default = false },
  owner = { type = "entity" }, home = { type = "vector" }, log = { default = {} },
} })
function Cart:note(word) table.insert(self.log, word) end
function Cart:heard(result, word) self:note(word) end
Cart:verb("pay", { run = function(self, actor) self.gold, actor.coins = self.gold + 10, actor.coins - 10 end })
dee.entity("cart", { extends = "crate", conceptual = "Cart" })
"#;
const PLACES: &str = r#"
dee.place("cart", "cart", { at = { 5, 1, 5 } }) dee.place("wall", "wall", { at = { 9, 1, 9 } })
dee.place("doomed", "crate", { at = { 2, 1, 2 } })
"#;

/// Leaves every kind of row, and every kind of change in the log.
fn play(site: &Site) {
    let mut files = game(RULES, PLACES);
    let later = [
        ("game.toml", "avatar = 'player'\n[worlds.cave]\ntemplate = true"),
        ("rules/later.lua", LATER_RULES),
        ("worlds/cave.lua", "dee.place('torch', 'lamp', { at = { 1, 1, 1 } })"),
        ("assets/map.txt", "X"),
    ];
    files.extend(later.map(|(path, text)| (path.to_owned(), text.to_owned())));
    let mut rig = Rig::with(files, site.open());
    rig.save("rules/game.lua", &RULES.replace("toll = { default = 1 }", "toll = { default = 2 }")).unwrap();
    rig.join(1, "ada");
    let cart = rig.id("cart");
    rig.act(1, cart, "pay", &[]).unwrap();
    let mut record = rig.own(cart);
    record.pose.position.x = 7.5;
    rig.save_body(&record, false);
    rig.eval("dee.find('doomed'):destroy() dee.spawn('crate', { name = 'gift', at = { 3, 1, 3 } })");
    for deed in [
        "c.label, c.open, c.owner, c.home = 'café', true, dee.player('ada'), { 1, 2.5, 3 }",
        "c.log = { 'first' }",
        "dee.player('ada'):tell('welcome')",
        "c:after(60, 'note', 'timer') c.body:locate('heard', 'answer')",
    ] {
        rig.eval(&format!("local c = dee.find('cart') {deed}"));
    }
    play_since_format_2(&mut rig);
    rig.store.fold_after(0);
    (0..2).for_each(|_| _ = rig.eval("dee.find('cart').gold = dee.find('cart').gold + 0.125"));
    rig.store.fold_after(usize::MAX);
    rig.eval("dee.find('cart').gold = dee.find('cart').gold + 0.25");
    rig.eval("dee.find('cart'):note('second')");
    assert_eq!(site.number("SELECT count(DISTINCT kind) FROM state WHERE kind < 20"), 20);
}

const LATER_RULES: &str = r#"
local Lamp = dee.class("Lamp", { fields = { oil = { default = 100, min = 0 }, log = { default = {} } } })
function Lamp:heard(_, choice) table.insert(self.log, choice) end
Lamp:verb("rub", { range = "holder", duration = 30, cooldown = 600, run = function(self) self:heard(nil, "genie") end })
dee.entity("lamp", { conceptual = "Lamp", visual = { shape = { ball = 0.2 } } })
"#;

fn play_since_format_2(rig: &mut Rig) {
    rig.eval(
        "local ada = dee.player('ada')
         local lamp = dee.spawn('lamp', { name = 'lamp', holder = ada })
         lamp:drift('oil', -1) lamp.look:set({ label = 'Old lamp' }) lamp.look:play({ turn = 90, seconds = 20 })
         ada:ask({ text = 'Wish?', choices = { 'gold' } }, lamp, 'heard') ada:show({ title = 'Wishes' })
         dee.channel('guild'):add(ada) dee.instance('cave')",
    );
    let lamp = rig.id("lamp");
    rig.act(1, lamp, "rub", &[]).unwrap();
}

fn check_since_format_2(rig: &mut Rig) {
    assert!(rig.files["assets/map.txt"] == "X");
    assert!(rig.passed(2).iter().any(|it| matches!(it, ToClient::Panel(Some(_)))));
    let lamp = rig.id("lamp");
    let answer = [("dialog", Value::Integer(1)), ("choice", "gold".into())];
    let answer = Act { number: 9, ..rig.next_act(lamp, ANSWER, &answer) };
    rig.act_from(2, answer, None).unwrap();
    let rub = Act { number: 10, ..rig.next_act(lamp, "rub", &[]) };
    assert_says(&rig.act_from(2, rub, None).unwrap_err(), "Wait");
    let lua = "local lamp, ada = dee.find('lamp'), dee.player('ada')
        return { lamp.oil, lamp.log, lamp.look.label, lamp.holder == ada, dee.channel('guild'):has(ada),
          dee.world('cave#1'):find('torch').type, dee.instance('cave').name }";
    assert_eq!(rig.eval(lua), json!([39, ["genie", "gold"], "Old lamp", true, true, "lamp", "cave#2"]));
}

/// Checks everything that `play` left, as it was for a format.
fn check(site: &Site, format: u32) {
    let folder = site.snapshot().folder().unwrap();
    let files =
        folder.files().map(|(path, text)| (path.to_owned(), str::from_utf8(text).unwrap().to_owned()));
    let mut rig = Rig::with(files.collect(), site.open());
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
        Event::Answered { request, refusal: None, position, velocity, found: Vec::new() },
    );
    rig.advance(61.0);
    assert_eq!(rig.eval("dee.find('cart').log"), json!(["first", "second", "answer", "timer"]));
    if format >= 2 {
        check_since_format_2(&mut rig);
    }
    rig.change(RulesCommand::Rollback { version: None, author: "ada".into() }).unwrap();
    assert_eq!(rig.eval("dee.find('cart').toll"), json!(1));
}

fn fixture(format: u32, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/store/fixtures/format-{format}.{extension}"))
}

fn a_backup_of_every_earlier_format_restores_whole(site: &Site) {
    for format in FIXTURES {
        let backup = File::open(fixture(*format, "backup")).unwrap();
        site.location().restore(&Stored::read_backup(backup, Format::CURRENT).unwrap()).unwrap();
        check(site, *format);
        site.clear();
    }
}

fn a_store_of_every_earlier_format_opens_whole(site: &Site) {
    for format in FIXTURES {
        match site {
            Site::Sqlite(_) => _ = fs::copy(fixture(*format, "sqlite"), site.path()).unwrap(),
            Site::Postgres(_) => site.run(&fs::read_to_string(fixture(*format, "sql")).unwrap()),
        }
        check(site, *format);
        site.clear();
    }
}

#[test]
fn todays_format_has_fixtures_and_keeps_all_that_they_do() {
    let (format, sites) = (Format::CURRENT.number(), [Site::sqlite(), Site::postgres()]);
    sites.iter().for_each(play);
    if let (Some(_), [file, Site::Postgres(server)]) = (std::env::var_os("DEE_NEW_FIXTURES"), &sites) {
        file.snapshot().write_backup(File::create_new(fixture(format, "backup")).unwrap()).unwrap();
        fs::copy(file.path(), fixture(format, "sqlite")).unwrap();
        fs::write(fixture(format, "sql"), server.dump()).unwrap();
    }
    sites.iter().for_each(|site| check(site, format));
    assert_eq!(FIXTURES.last(), Some(&format));
}
