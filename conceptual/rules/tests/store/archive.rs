//! Earlier content versions: they stay on disk until a command needs them, and can be pruned.

use dee_admin_protocol::accounts::StaffLog;
use dee_admin_protocol::paging::PageRequest;
use dee_admin_protocol::versions::Pruned;
use dee_admin_protocol::{AdminReply, RequestId, RulesRequest};
use dee_cluster_protocol::message::{ToConceptual, ToManager};
use dee_model::ids::ContentVersion;
use dee_store::Store;

use crate::rig::{MANAGER, Rig, assert_contains};
use crate::site::{Site, backup_of};

on_both!(
    a_start_reads_no_earlier_version_and_a_damaged_one_refuses_only_the_rollback_to_it,
    a_prune_frees_the_files_that_only_the_pruned_versions_had,
);

const ASSET_BYTES: usize = 100_000;

/// Makes a version in which the asset, and a comment in the rules, are of this letter.
fn draw(rig: &mut Rig, letter: &str) {
    rig.files.insert("rules/note.lua".to_owned(), format!("-- {letter}\n"));
    rig.save("assets/map.bin", &letter.repeat(ASSET_BYTES)).unwrap();
}

/// Rolls back, and gives the asset's letter.
fn roll_back(rig: &mut Rig, version: u64) -> Result<char, String> {
    rig.change(RulesRequest::Rollback { version: Some(ContentVersion(version)) }.by("ada"))?;
    Ok(dee_conceptual::stored_folder(&rig.store.load().unwrap()).unwrap().get("assets/map.bin").unwrap()[0]
        .into())
}

fn prune(rig: &mut Rig, keep: u64) -> (u64, u64, u64) {
    let answer = rig.command(RulesRequest::Prune { keep });
    let Ok(AdminReply::Pruned(Pruned { versions, files, first })) = answer else { panic!("{answer:?}") };
    (versions, files, first.0)
}

fn a_start_reads_no_earlier_version_and_a_damaged_one_refuses_only_the_rollback_to_it(site: &Site) {
    let mut rig = site.chests();
    draw(&mut rig, "a");
    site.run("CREATE TABLE earlier AS SELECT kind, first FROM state WHERE kind = 10");
    ["b", "c"].into_iter().for_each(|letter| draw(&mut rig, letter));
    let later = "kind = 10 AND first NOT IN (SELECT first FROM earlier)";
    assert_eq!(roll_back(&mut rig, 2), Ok('a'));
    site.run(&format!("UPDATE state SET checksum = 0 WHERE ({later}) OR (kind = 1 AND first < 3)"));
    rig.restart();
    assert_contains(&roll_back(&mut rig, 3).unwrap_err(), "fails its checksum");
    assert_eq!(roll_back(&mut rig, 2), Ok('a'));
    assert!(site.number("SELECT sum(length(data)) FROM log") < ASSET_BYTES as i64 * 2);
}

fn a_prune_frees_the_files_that_only_the_pruned_versions_had(site: &Site) {
    let mut rig = site.chests();
    ["a", "b", "c", "d", "a", "e"].into_iter().for_each(|letter| draw(&mut rig, letter));
    let before = site.backup().len();
    // Versions 5 to 7 stay. The assets b and c go, and so does b's text; c's is in the diff of version 5.
    assert_eq!(prune(&mut rig, 3), (4, 3, 5));
    assert_eq!((before - site.backup().len() + ASSET_BYTES / 2) / ASSET_BYTES, 2);
    assert_eq!(prune(&mut rig, 9), (0, 0, 5));
    rig.restart();
    let versions = rig.versions();
    assert_eq!(Vec::from_iter(versions.iter().map(|it| it.version.0)), [5, 6, 7]);
    assert_contains(&versions[0].diff, "--- c\n+-- d");
    assert_contains(&roll_back(&mut rig, 4).unwrap_err(), "version 4 has been pruned; they run from 5 to 7");
    assert_eq!([5, 6].map(|version| roll_back(&mut rig, version)), [Ok('d'), Ok('a')]);

    assert_eq!(prune(&mut rig, 1).2, 9);
    assert_eq!((before - site.backup().len() + ASSET_BYTES / 2) / ASSET_BYTES, 4);
    let ask =
        RulesRequest::Records(StaffLog::Audit, Default::default(), PageRequest { from: None, limit: 1 });
    let Ok(AdminReply::Records(audit)) = rig.command(ask) else { panic!() };
    assert_eq!((&*audit.items[0].subject, &*audit.items[0].text), ("content versions up to 8", "prune"));
}

#[test]
fn a_reload_that_overtakes_a_prune_keeps_the_files_that_it_brings_back() {
    let mut rig = Rig::new("", "");
    ["a", "b"].into_iter().for_each(|letter| draw(&mut rig, letter));
    let command = RulesRequest::Prune { keep: 1 }.by("ada");
    rig.deliver(MANAGER, ToConceptual::Command(RequestId { caller: MANAGER, number: 7 }, command));
    let outcome = rig.rules.take_archive_job().unwrap().run(&mut rig.store);
    draw(&mut rig, "a");
    rig.rules.archive_done(rig.now, outcome);
    rig.settle();
    rig.restart();
    assert_eq!(rig.versions().len(), 1);
    let copy = Store::from_backup(&backup_of(&mut rig.store)[..]).unwrap().load().unwrap();
    assert_eq!(dee_conceptual::stored_folder(&copy).unwrap().get("assets/map.bin").unwrap()[0], b'a');
}

#[test]
fn a_rollback_that_waited_for_the_store_does_not_undo_a_later_reload() {
    let mut rig = Rig::new("", "");
    draw(&mut rig, "a");
    let command = RulesRequest::Rollback { version: None }.by("ada");
    rig.deliver(MANAGER, ToConceptual::Command(RequestId { caller: MANAGER, number: 7 }, command));
    let outcome = rig.rules.take_archive_job().unwrap().run(&mut rig.store);
    draw(&mut rig, "b");
    rig.rules.archive_done(rig.now, outcome);
    rig.settle();
    let Some(ToManager::Answer(_, Err(refusal))) = rig.to_manager.pop() else { panic!("it is not refused") };
    assert_contains(&refusal.detail, "a later change went live");
    assert_eq!(rig.versions().len(), 3);
}

#[test]
fn the_history_comes_in_pages_from_the_newest_version() {
    let mut rig = Rig::new("", "");
    (0..69).for_each(|number| _ = rig.save("rules/note.lua", &format!("-- {number}")).unwrap());
    let mut page = |from| {
        let command = RulesRequest::History { window: PageRequest { from, limit: 66 }, diffs: false };
        let Ok(AdminReply::History(page)) = rig.command(command) else { panic!() };
        (Vec::from_iter(page.items.iter().map(|it| it.version.0)), page.next)
    };
    assert_eq!(page(None), ((5..=70).rev().collect(), Some(4)));
    assert_eq!(page(Some(4)), (vec![4, 3, 2, 1], None));
}
