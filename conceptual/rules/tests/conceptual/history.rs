//! Content versions, rollback and tuning.

use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::versions::ContentChange;
use dee_cluster_protocol::message::{ToConceptual, ToManager};
use dee_model::ids::ContentVersion;
use serde_json::json;

use crate::migrations::{purse, purses, read};
use crate::rig::{Rig, assert_contains};

fn set_default(rig: &mut Rig, gold: u32) {
    rig.save("rules/game.lua", &purse(&format!("fields = {{ gold = {{ default = {gold}, max = 99 }} }}")))
        .unwrap();
}

fn roll_back(rig: &mut Rig, version: Option<u64>) -> Result<ContentChange, String> {
    rig.change(RulesRequest::Rollback { version: version.map(ContentVersion) }.by("bob"))
}

fn tune(rig: &mut Rig, field: &str, value: &str) -> Result<ContentChange, String> {
    rig.change(RulesRequest::Tune { field: field.into(), value: value.into() }.by("cy"))
}

fn differences(rig: &mut Rig) -> Vec<String> {
    rig.send(ToConceptual::StatusRequest(1));
    let Some(ToManager::StatusReport(_, report)) = rig.to_manager.pop() else { panic!() };
    report.differs_from_folder
}

#[test]
fn every_version_is_kept_with_its_time_author_and_diff() {
    let mut rig = purses();
    rig.advance(5.0);
    set_default(&mut rig, 2);
    tune(&mut rig, "Purse.gold", "7").unwrap();
    roll_back(&mut rig, Some(1)).unwrap();
    rig.restart();
    let versions = rig.versions();
    let listed: Vec<_> =
        versions.iter().map(|it| (it.version.0, &*it.author, &*it.summary, it.time == rig.now)).collect();
    let expected = [
        (1, "start-up", "first start", false),
        (2, "ada", "reload", true),
        (3, "cy", "tune Purse.gold 7", true),
        (4, "bob", "rollback to 1", true),
    ];
    assert_eq!(listed, expected);
    assert_contains(
        &versions[1].diff,
        "-fields = { gold = { default = 1 } }\n+fields = { gold = { default = 2, max = 99 } }\n",
    );
    assert_eq!((&versions[1].files[..], versions[2].files.len()), (&["rules/game.lua".to_owned()][..], 0));
    assert_contains(&versions[2].diff, "+Purse.gold = 7");
}

#[test]
fn a_rollback_survives_a_restart_and_other_edits_until_the_folder_changes_that_file() {
    let mut rig = purses();
    set_default(&mut rig, 2);
    rig.eval("dee.find('b').gold = 21");
    roll_back(&mut rig, None).unwrap();
    rig.restart();
    rig.save("rules/other.lua", "").unwrap();
    assert_eq!(read(&mut rig, "gold"), json!([1, 21, 30]));
    assert_eq!(differences(&mut rig), ["rules/game.lua differs, since it was rolled back"]);
    set_default(&mut rig, 3);
    assert_eq!((read(&mut rig, "gold"), differences(&mut rig)), (json!([3, 21, 30]), vec![]));
}

#[test]
fn asking_for_a_reload_ends_a_rollback() {
    let mut rig = purses();
    set_default(&mut rig, 2);
    roll_back(&mut rig, None).unwrap();
    rig.offer_folder(true, false).unwrap();
    assert_eq!(read(&mut rig, "gold"), json!([2, 20, 30]));
}

#[test]
fn a_rollback_across_a_rename_or_a_new_field_loses_nothing() {
    let mut rig = purses();
    rig.save("rules/game.lua", &purse("fields = { coins = { default = 1, was = 'gold' } }")).unwrap();
    rig.save("rules/game.lua", &purse("fields = { coins = { default = 1 }, gems = { default = 0 } }"))
        .unwrap();
    rig.eval("dee.find('a').gems = 4");
    roll_back(&mut rig, Some(1)).unwrap();
    rig.restart();
    assert_eq!(read(&mut rig, "gold"), json!([1, 20, 30]));
    roll_back(&mut rig, Some(3)).unwrap();
    assert_eq!((read(&mut rig, "coins"), read(&mut rig, "gems")), (json!([1, 20, 30]), json!([4, 0, 0])));
}

#[test]
fn a_rollback_that_cannot_be_done_says_what_is_in_the_way() {
    let mut rig = purses();
    assert_contains(&roll_back(&mut rig, None).unwrap_err(), "no earlier content version");
    rig.save("rules/game.lua", &purse("version = 2, migrate = { [2] = function() return {} end }")).unwrap();
    assert_contains(
        &roll_back(&mut rig, None).unwrap_err(),
        "Purse is version 1 here, but its entities have been through its migration to version 2",
    );
    assert_contains(&roll_back(&mut rig, Some(9)).unwrap_err(), "they run from 1 to 2");
}

#[test]
fn a_tune_survives_a_restart_and_lasts_until_the_folder_changes_that_value() {
    let mut rig = purses();
    tune(&mut rig, "Purse.gold", "7").unwrap();
    rig.restart();
    set_default(&mut rig, 1);
    assert!(!rig.offer_folder(true, false).unwrap().changed);
    assert_eq!(
        (read(&mut rig, "gold"), differences(&mut rig)),
        (json!([7, 20, 30]), vec!["Purse.gold is tuned to 7, from 1".into()])
    );
    set_default(&mut rig, 2);
    set_default(&mut rig, 1);
    assert_eq!((read(&mut rig, "gold"), differences(&mut rig)), (json!([1, 20, 30]), vec![]));
}

#[test]
fn a_tune_is_checked_and_spares_a_type_with_its_own_default() {
    let mut rig = purses();
    set_default(&mut rig, 1);
    rig.save("rules/fat.lua", "dee.entity('fat', { extends = 'purse', fields = { gold = 50 } })").unwrap();
    for (field, value, reason) in [
        ("Purse.gold", "100", "at most 99"),
        ("Purse.gold", "lots", "JSON"),
        ("Purse.glod", "1", "no field"),
        ("Pursee.gold", "1", "did you mean"),
    ] {
        assert_contains(&tune(&mut rig, field, value).unwrap_err(), reason);
    }
    tune(&mut rig, "Purse.gold", "7").unwrap();
    assert_eq!(rig.eval("dee.spawn('fat').gold, dee.spawn('purse').gold"), json!([50, 7]));
}

#[test]
fn a_refused_folder_shows_in_the_status_and_a_replacement_starts_from_the_last_good_one() {
    let mut rig = purses();
    let good = crate::rig::folder(&rig.files);
    rig.save("rules/game.lua", "oops(").unwrap_err();
    assert_eq!(differences(&mut rig), ["rules/game.lua differs, since the folder was refused"]);
    assert!(dee_conceptual::stored_folder(&rig.store.load().unwrap()) == Some(good));
}
