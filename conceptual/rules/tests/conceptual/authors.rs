//! Several authors of one world's content: folders, the console, tunes and rollbacks.

use dee_admin_protocol::content::{CellEdit, FileEdit, TextFile};
use dee_admin_protocol::versions::{ContentChange, ReloadMode};
use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_conceptual::{Conceptual, Offer};
use dee_model::ids::ContentVersion;
use serde_json::json;

use crate::rig::{Files, Rig, assert_contains, folder};

const RULES: &str = "rules/game.lua";
const SHEET: &str = "data/guns.csv";

fn rules([a, b, c]: [u32; 3]) -> String {
    format!("A = {a}\nB = {b}\n-- The last.\nC = {c}\n")
}

fn start() -> Rig {
    Rig::new(&rules([1, 1, 1]), "")
}

fn live(rig: &mut Rig) -> [u32; 3] {
    serde_json::from_value(rig.eval("A, B, C")).unwrap()
}

fn live_text(rig: &mut Rig, path: &str) -> Option<String> {
    let Ok(AdminReply::Files(files)) = rig.ask(RulesRequest::Files) else { panic!() };
    files.into_iter().find(|file| file.path == path).map(|file| file.text)
}

fn in_console(rig: &mut Rig, path: &str, text: Option<&str>) {
    let Ok(AdminReply::Game(game)) = rig.ask(RulesRequest::Game) else { panic!() };
    let write = Vec::from_iter(text.map(|text| TextFile { path: path.into(), text: text.into() }));
    let delete = Vec::from_iter(text.is_none().then(|| path.into()));
    rig.ask(RulesRequest::Edit(FileEdit { base: game.content_version, write, delete, dry_run: false }))
        .unwrap();
}

/// A folder apart from the one that the world was started on.
struct Pusher {
    name: &'static str,
    author: &'static str,
    files: Files,
}

impl Pusher {
    fn copy(rig: &Rig, name: &'static str) -> Self {
        Self { name, author: name, files: rig.files.clone() }
    }

    fn offer(&self, rig: &mut Rig, mode: ReloadMode) -> Result<ContentChange, String> {
        let files = self.files.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect();
        let source = self.name.into();
        rig.change(
            RulesRequest::Reload { files, known: Vec::new(), source, mode, dry_run: false }.by(self.author),
        )
    }

    fn push(&mut self, rig: &mut Rig, values: [u32; 3]) -> Result<ContentChange, String> {
        self.files.insert(RULES.into(), rules(values));
        self.offer(rig, ReloadMode::Asked)
    }
}

fn overwrite(rig: &mut Rig) -> ContentChange {
    Pusher::copy(rig, "").offer(rig, ReloadMode::Overwrite).unwrap()
}

fn roll_back(rig: &mut Rig, version: u64) {
    rig.change(RulesRequest::Rollback { version: Some(ContentVersion(version)) }.by("bob")).unwrap();
}

#[test]
fn a_console_edit_outlives_saves_reloads_and_restarts() {
    let mut rig = start();
    in_console(&mut rig, RULES, Some(&rules([2, 1, 1])));
    assert_contains(
        &rig.offer_folder(true, false).unwrap().changes[0],
        "stays as it was edited in the console",
    );
    rig.save(RULES, &rules([1, 1, 3])).unwrap();
    rig.restart();
    rig.files.insert(RULES.into(), format!("\u{feff}{}", rules([1, 4, 3]).replace('\n', "\r\n")));
    rig.restart();
    assert_eq!(live(&mut rig), [2, 4, 3]);
    assert_contains(&rig.rules.report().differs_from_folder[0], "edited in the console");
}

#[test]
fn a_conflict_is_refused_by_file_until_the_folder_overwrites_it() {
    let mut rig = start();
    in_console(&mut rig, RULES, Some(&rules([1, 2, 1])));
    let refusal = rig.save(RULES, &rules([1, 3, 3])).unwrap_err();
    for part in [RULES, "edited in the console", "line 2", "--overwrite"] {
        assert_contains(&refusal, part);
    }
    rig.offer_folder(true, false).unwrap_err();
    rig.restart();
    let Ok(AdminReply::Logs(lines)) = rig.command(RulesRequest::Logs(0)) else { panic!() };
    assert_contains(&lines[0].text, "starts on its stored content:\nrules/game.lua");
    assert_eq!(live(&mut rig), [1, 2, 1]);
    assert_contains(&overwrite(&mut rig).changes[1], "is overwritten");
    assert_eq!(live(&mut rig), [1, 3, 3]);
}

#[test]
fn lines_merge_unless_both_change_one_or_add_at_one_place() {
    for (console, saved, merged) in [
        ("--a\n--B\n--c\n", "--a\n--b\n--C", Some("--a\n--B\n--C")),
        ("--a\n--b\n--c\n--d\n", "--a\n--b\n--C\n", Some("--a\n--b\n--C\n--d\n")),
        ("--a\n--c\n", "--A\n--b\n--c\n", Some("--A\n--c\n")),
        ("--a\n--B\n--c\n", "--a\n--B\n--C\n", Some("--a\n--B\n--C\n")),
        ("--[[\n=======\n]]\n--b\n--c\n", "--a\n--B\n--c\n", Some("--[[\n=======\n]]\n--B\n--c\n")),
        ("--a\n--c\n", "--a\n--B\n--c\n", None),
        ("--a\n--b\n--c\n--d\n", "--a\n--b\n--c\n--e\n", None),
    ] {
        let mut rig = Rig::new("--a\n--b\n--c\n", "");
        in_console(&mut rig, RULES, Some(console));
        let outcome = rig.save(RULES, saved).ok().and_then(|_| live_text(&mut rig, RULES));
        assert_eq!(outcome.as_deref(), merged, "{console:?} with {saved:?}");
    }
}

#[test]
fn files_that_the_console_makes_or_deletes_stay_so() {
    let mut rig = start();
    in_console(&mut rig, "rules/new.lua", Some("D = 1"));
    in_console(&mut rig, RULES, None);
    rig.offer_folder(true, false).unwrap();
    rig.restart();
    assert_eq!(rig.eval("D"), json!(1));
    assert_eq!(live_text(&mut rig, RULES), None);
    rig.files.insert("rules/new.lua".into(), "D = 2".into());
    let refusal = rig.save(RULES, &rules([2, 1, 1])).unwrap_err();
    assert_contains(&refusal, "one deleted or renamed it");
    assert_contains(&refusal, "both made a file of this name");
}

#[test]
fn changes_that_do_not_load_together_are_a_conflict() {
    let mut rig = Rig::new("dee.class('Door')", "");
    in_console(&mut rig, "rules/new.lua", Some("dee.class('Gate', { extends = 'Door' })"));
    assert_contains(&rig.save(RULES, "").unwrap_err(), "do not load with what was edited in the console");
    rig.restart();
    assert_eq!(rig.eval("dee.count('Gate')"), json!(0));
}

#[test]
fn sheets_merge_by_cell_whatever_their_notation() {
    for (saved, merged) in [
        (
            "name,damage,range\npistol,1.5,11\nrifle,3,40\n",
            Ok("name,damage,range\npistol,2.5,11\nrifle,3,40\n"),
        ),
        (
            "\u{feff}name;range;damage;cost\r\nrifle;40;3,5;9\r\nbow;5;1;2\r\npistol;10;1,5;4\r\n",
            Ok("\u{feff}name;range;damage;cost\r\nrifle;40;3,5;9\r\nbow;5;1;2\r\npistol;10;2,5;4\r\n"),
        ),
        ("name,damage\npistol,1.5\n", Ok("name,damage\npistol,2.5\n")),
        ("name,damage,range\npistol,9,10\nrifle,3,40\n", Err("column \"damage\" of the row \"pistol\"")),
        ("name,damage,range\nrifle,3,40\n", Err("column \"damage\" of the row \"pistol\"")),
        ("name,range\npistol,10\nrifle,40\n", Err("column \"damage\" of the row \"pistol\"")),
    ] {
        let mut rig = start();
        rig.save(SHEET, "name,damage,range\npistol,1.5,10\nrifle,3,40\n").unwrap();
        let cell = CellEdit {
            sheet: "guns".into(),
            row: "pistol".into(),
            column: "damage".into(),
            value: json!(2.5),
        };
        rig.ask(RulesRequest::SetCell(cell)).unwrap();
        match (rig.save(SHEET, saved), merged) {
            (Ok(_), Ok(merged)) => assert_eq!(live_text(&mut rig, SHEET).unwrap(), merged),
            (Err(refusal), Err(reason)) => assert_contains(&refusal, reason),
            (outcome, _) => panic!("{saved:?} gave {outcome:?}"),
        }
    }
}

#[test]
fn rows_and_columns_that_the_console_adds_or_removes_reach_a_sheet_that_was_saved_anew() {
    let mut rig = start();
    rig.save(SHEET, "name,damage,range\npistol,1,10\nrifle,3,40\nbow,2,5\n").unwrap();
    in_console(&mut rig, SHEET, Some("name,damage,note\npistol,1,\nsling,1,\"a;b\"\nrifle,3,loud\n"));
    rig.save(SHEET, "name;damage;range\npistol;7;10\nrifle;3;40\nbow;2;5").unwrap();
    assert_eq!(
        live_text(&mut rig, SHEET).unwrap(),
        "name;damage;note\npistol;7;\nsling;1;\"a;b\"\nrifle;3;loud"
    );
}

#[test]
fn a_push_outlives_restarts_saves_and_another_pushers_older_copy() {
    let mut rig = start();
    let [mut bea, mut cy, mut dan, old] = ["bea", "cy", "dan", "eve"].map(|name| Pusher::copy(&rig, name));
    bea.push(&mut rig, [2, 1, 1]).unwrap();
    rig.restart();
    rig.save(RULES, &rules([1, 3, 1])).unwrap();
    cy.push(&mut rig, [1, 1, 4]).unwrap();
    bea.push(&mut rig, [5, 1, 1]).unwrap();
    assert_contains(&cy.push(&mut rig, [6, 1, 4]).unwrap_err(), "both changed line 1");
    dan.push(&mut rig, [7, 1, 1]).unwrap_err();
    assert_contains(&old.offer(&mut rig, ReloadMode::Asked).unwrap_err(), "a copy from before");
    assert_eq!(live(&mut rig), [5, 3, 4]);
}

#[test]
fn one_author_may_push_from_a_new_checkout_each_time() {
    let mut rig = start();
    in_console(&mut rig, RULES, Some(&rules([1, 1, 9])));
    for (name, a) in [("first", 2), ("second", 3), ("third", 4)] {
        Pusher { author: "ci", ..Pusher::copy(&rig, name) }.push(&mut rig, [a, 1, 1]).unwrap();
        assert_eq!(live(&mut rig), [a, 1, 9]);
    }
}

#[test]
fn a_world_that_is_started_on_another_folder_follows_it_and_keeps_the_consoles_edits() {
    let mut rig = start();
    in_console(&mut rig, "rules/new.lua", Some("D = 1"));
    for (source, a) in [("next", 2), ("", 1)] {
        rig.files.insert(RULES.into(), rules([a, 1, 1]));
        let offer = Offer { folder: folder(&rig.files), source: source.into(), author: "ada".into() };
        rig.rules = Conceptual::start_on(Some(offer), rig.store.load().unwrap(), rig.now, 1).unwrap();
        rig.link();
        assert_eq!(rig.eval("A, D"), json!([a, 1]));
    }
}

#[test]
fn an_edit_that_a_rollback_brings_back_is_the_consoles_again() {
    let mut rig = start();
    in_console(&mut rig, RULES, Some(&rules([2, 1, 1])));
    overwrite(&mut rig);
    roll_back(&mut rig, 2);
    rig.offer_folder(true, false).unwrap();
    rig.save(RULES, &rules([1, 1, 3])).unwrap();
    assert_eq!(live(&mut rig), [2, 1, 3]);
}

#[test]
fn a_push_that_was_rolled_back_can_be_mended_and_an_older_folder_does_not_end_the_rollback() {
    let mut rig = start();
    let mut bea = Pusher::copy(&rig, "bea");
    bea.push(&mut rig, [2, 1, 1]).unwrap();
    roll_back(&mut rig, 1);
    bea.push(&mut rig, [3, 1, 1]).unwrap();
    roll_back(&mut rig, 2);
    rig.save("rules/other.lua", "").unwrap();
    rig.offer_folder(true, false).unwrap();
    assert_eq!(live(&mut rig), [2, 1, 1]);
}

#[test]
fn a_reload_that_ends_a_tune_says_so() {
    let class = |gold: u32| format!("dee.class('Purse', {{ fields = {{ gold = {{ default = {gold} }} }} }})");
    let mut rig = Rig::new(&class(1), "");
    rig.change(RulesRequest::Tune { field: "Purse.gold".into(), value: "7".into() }.by("cy")).unwrap();
    assert!(!overwrite(&mut rig).changed);
    let change = rig.save(RULES, &class(2)).unwrap();
    assert_eq!(change.changes[1], "the tune of Purse.gold to 7 ends; its default is 2");
}

#[test]
fn a_folder_that_is_seldom_pushed_keeps_its_base_however_often_another_is_saved() {
    let mut rig = start();
    let mut bea = Pusher::copy(&rig, "bea");
    bea.push(&mut rig, [2, 1, 1]).unwrap();
    (2..130).for_each(|c| _ = rig.save(RULES, &rules([1, 1, c])).unwrap());
    rig.restart();
    bea.push(&mut rig, [3, 1, 1]).unwrap();
    assert_eq!(live(&mut rig), [3, 1, 129]);
}
