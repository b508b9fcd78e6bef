//! `dee.scatter`: each cell's thing is made once, when someone comes near, and then belongs to play.

use std::collections::BTreeMap;

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_cluster_protocol::record::BodyRecord;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::terrain::Area;
use dee_store::RowKind;

use crate::rig::{Rig, assert_contains};

const SETTINGS: &str = "
[worlds.main.terrain]
seed = 7
heights = [0, 60]
[worlds.grove]
template = true
";
const RULES: &str = r#"
local Tree = dee.class("Tree", { fields = { rings = { default = 0 } } })
function Tree:on_spawn() self.rings = self.rings + 1 end
dee.entity("tree", { conceptual = "Tree", dynamic = { kind = "fixed", shape = { cylinder = { 0.3, 6 } } } })
"#;
const TREES: &str = "dee.scatter('woods', 'tree', { spacing = 10 })\n";
const WALLS: &str = "dee.scatter('ruins', 'wall', { spacing = 25, seed = 3 })\n";

fn woods() -> Rig {
    let mut rig = Rig::with_settings(SETTINGS, RULES, &format!("{TREES}{WALLS}"));
    rig.join(1, "ada");
    rig
}

/// Where each entity of a type is, unless it is held.
fn standing(rig: &mut Rig, entity_type: &str) -> BTreeMap<EntityId, Vector> {
    let ids = rig.eval(&format!(
        "local ids = {{}} for i, e in ipairs(dee.all('{entity_type}')) do ids[i] = e.id end return ids"
    ));
    let ids = ids.as_array().into_iter().flatten().map(|id| EntityId(id.as_u64().unwrap()));
    ids.filter_map(|id| Some((id, rig.rules.stored_record(id)?.pose.position))).collect()
}

fn count_within(things: &BTreeMap<EntityId, Vector>, x: f64, half_side: f64) -> usize {
    things.values().filter(|at| (at.x - x).abs() < half_side && at.z.abs() < half_side).count()
}

/// How many cells clients are told to leave out, around the origin.
fn cleared(rig: &mut Rig) -> usize {
    let areas = [(0, 0), (0, -1), (-1, 0), (-1, -1)].map(|(x, z)| Area { world: WorldId::MAIN, x, z });
    rig.client(ToConceptual::WatchAreas(areas.into()));
    let Some(ToGateway::Areas(areas)) = rig.to_gateway.pop() else { panic!("the areas are not answered") };
    areas.iter().flat_map(|it| &it.1).flat_map(|it| &it.1.cleared).map(|it| it.1.len()).sum()
}

fn avatar_record(rig: &mut Rig) -> BodyRecord {
    let ada = EntityId(rig.number("dee.player('ada').id") as u64);
    BodyRecord { arrival: None, ..rig.own(ada) }
}

#[test]
fn things_are_made_around_an_avatar_and_ahead_of_it_and_nowhere_else() {
    let mut rig = Rig::with_settings(SETTINGS, RULES, TREES);
    rig.advance(5.0);
    assert_eq!((rig.eval("dee.count('tree')"), rig.rows_of(RowKind::ScatterTile)), (0.into(), 0));
    rig.join(1, "ada");
    let trees = standing(&mut rig, "tree");
    assert_eq!(count_within(&trees, 0.0, 40.0), 64);
    for at in trees.values() {
        assert!(at.xz().norm() < 110.0, "{at} is far out of view");
        assert!(
            (at.y - 3.0 - rig.number(&format!("dee.world('main'):height({}, {})", at.x, at.z))).abs() < 1e-9
        );
    }

    let mut record = avatar_record(&mut rig);
    (record.pose.position.x, record.velocity.x) = (5000.0, 60.0);
    rig.save_body(&record, false);
    let trees = standing(&mut rig, "tree");
    assert_eq!([2500.0, 5000.0, 5180.0].map(|x| count_within(&trees, x, 40.0)), [0, 64, 64]);
}

#[test]
fn a_dense_scatter_costs_only_its_area() {
    let line = "dee.scatter('beds', 'wall', { spacing = 0.5, area = { { 0, 0 }, { 4, 4 } } })";
    let mut rig = Rig::with_settings("[worlds.main]\nview_distance = 2000", "", line);
    rig.join(1, "ada");
    assert_eq!(rig.eval("dee.count('wall')"), 64);
}

#[test]
fn each_cell_has_one_thing_however_often_the_rules_are_killed() {
    let settings = format!("[worlds.main]\nview_distance = 150\n{SETTINGS}");
    let mut rig = Rig::with_settings(&settings, RULES, "");
    rig.join(1, "ada");
    rig.files.insert("worlds/main.lua".into(), TREES.into());
    let mut counts = Vec::new();
    for _ in 0..3 {
        // One turn is committed, and the next is lost.
        rig.start_alone();
        rig.rules.wake(rig.now, &mut Outbox::default());
        rig.store.commit(&rig.rules.take_commit().unwrap()).unwrap();
        rig.rules.wake(rig.now, &mut Outbox::default());
        counts.push(rig.rows_of(RowKind::Scattered));
    }
    assert!(0 < counts[0] && counts.is_sorted_by(|a, b| a < b), "{counts:?}");
    rig.restart();
    let trees = standing(&mut rig, "tree");
    assert!(trees.len() > counts[2], "turns are not bounded: {counts:?}");
    assert_eq!(count_within(&trees, 0.0, 100.0), 400);
    assert_eq!(
        rig.eval("for _, tree in ipairs(dee.all('tree')) do assert(tree.rings == 1) end return true"),
        true
    );
}

#[test]
fn what_is_felled_taken_or_moved_stays_gone_and_clients_are_told() {
    let mut rig = woods();
    let count = standing(&mut rig, "tree").len();
    rig.refuses("dee.all('tree')[1]:destroy() dee.refuse('no')", "no");
    assert_eq!(cleared(&mut rig), 0);
    rig.eval("local all = dee.all('tree') all[1]:destroy() all[2]:put_in(dee.player('ada')) all[3]:put_in(all[4]) all[3]:drop({ 1, 99, 1 })");
    rig.restart();
    rig.save("worlds/main.lua", &TREES.replace("spacing = 10", "spacing = 10, max_slope = 89")).unwrap();
    assert_eq!((standing(&mut rig, "tree").len(), cleared(&mut rig)), (count - 2, 3));
}

#[test]
fn scattered_scenery_follows_the_land_and_is_not_counted_as_moved() {
    let mut rig = woods();
    let before = standing(&mut rig, "tree");
    rig.eval("dee.world('main'):sculpt({ at = { 0, 0, 0 }, radius = 30, level = 100 })");
    let after = standing(&mut rig, "tree");
    assert!(before.iter().all(|(id, at)| after[id].xz() == at.xz()));
    let levelled = Vec::from_iter(after.values().filter(|at| at.xz().norm() < 20.0));
    assert!(levelled.len() > 5 && levelled.iter().all(|at| (at.y - 103.0).abs() < 0.01), "{levelled:?}");
    assert_eq!(cleared(&mut rig), 0);
}

#[test]
fn an_edit_to_one_line_changes_only_its_own_things() {
    let mut rig = woods();
    let (trees, walls) = (standing(&mut rig, "tree"), standing(&mut rig, "wall"));
    let edit = |rig: &mut Rig, line: &str| {
        rig.save("worlds/main.lua", &format!("{WALLS}{line}")).unwrap();
        assert_eq!(standing(rig, "wall"), walls);
        standing(rig, "tree")
    };
    let east = edit(&mut rig, &TREES.replace("10", "10, area = { { 0, -999 }, { 999, 999 } }"));
    assert_eq!(east, trees.clone().into_iter().filter(|(_, at)| at.x > 0.0).collect());
    let both = edit(&mut rig, TREES);
    assert!(both.len() == trees.len() && east.keys().all(|id| both.contains_key(id)));

    rig.eval("dee.all('tree')[1]:put_in(dee.player('ada')) dee.all('tree')[2]:destroy()");
    let reseeded = edit(&mut rig, &TREES.replace("10", "10, seed = 5"));
    assert!(reseeded.len() == trees.len() && reseeded.keys().all(|id| !both.contains_key(id)));
    assert_eq!(cleared(&mut rig), 0);

    assert!(edit(&mut rig, "").is_empty());
    assert_eq!(rig.eval("dee.player('ada'):contents()[1].type"), "tree");
    assert_eq!([RowKind::ScatterLine, RowKind::Scattered].map(|it| rig.rows_of(it)), [1, walls.len()]);
}

#[test]
fn a_line_and_its_type_can_go_together_and_a_dry_run_changes_nothing() {
    let mut rig = woods();
    let trees = standing(&mut rig, "tree");
    rig.files.insert("rules/game.lua".into(), String::new());
    rig.files.insert("worlds/main.lua".into(), WALLS.into());
    let said = rig.offer_folder(true, true).unwrap().changes.join("\n");
    assert_contains(&said, &format!("the scatter woods in main loses {} things", trees.len()));
    assert_eq!(standing(&mut rig, "tree"), trees);
    rig.offer_folder(true, false).unwrap();
    assert!(trees.keys().all(|id| rig.rules.stored_record(*id).is_none()));
}

#[test]
fn new_terrain_keeps_only_the_things_that_suit_it() {
    let mut rig = Rig::with_settings(SETTINGS, RULES, &TREES.replace("10", "10, below = 70"));
    rig.join(1, "ada");
    let count = standing(&mut rig, "tree").len();
    let settings = rig.files["game.toml"].clone();
    rig.save("game.toml", &settings.replace("[0, 60]", "[80, 90]")).unwrap();
    assert!(count > 0 && standing(&mut rig, "tree").is_empty());
    rig.save("game.toml", &settings).unwrap();
    assert_eq!(standing(&mut rig, "tree").len(), count);
}

#[test]
fn a_refusal_in_on_spawn_leaves_a_cell_empty_and_an_error_only_until_it_is_mended() {
    for (body, is_made_later) in [("dee.refuse()", false), ("error('oops')", true)] {
        let mut rig =
            Rig::with_settings(SETTINGS, &RULES.replace("self.rings = self.rings + 1", body), TREES);
        rig.join(1, "ada");
        assert!(standing(&mut rig, "tree").is_empty());
        rig.save("rules/game.lua", RULES).unwrap();
        assert_eq!(standing(&mut rig, "tree").is_empty(), !is_made_later, "{body}");
    }
}

#[test]
fn an_instance_is_scattered_by_itself_and_leaves_no_rows() {
    let mut rig = Rig::with_settings(SETTINGS, RULES, "");
    rig.save("worlds/grove.lua", TREES).unwrap();
    rig.join(1, "ada");
    rig.eval("dee.instance('grove') dee.instance('grove')");
    let record =
        BodyRecord { world: rig.rules.catalog().world_named("grove#1").unwrap(), ..avatar_record(&mut rig) };
    rig.save_body(&record, false);
    assert_eq!(
        rig.eval("dee.world('grove#1'):count('tree') > 100 and dee.world('grove#2'):count('tree')"),
        0
    );
    rig.eval("dee.world('grove#1'):destroy()");
    let kinds = [RowKind::ScatterLine, RowKind::ScatterTile, RowKind::Scattered, RowKind::Patch];
    assert_eq!(kinds.map(|kind| rig.rows_of(kind)), [0; 4]);
}

#[test]
fn an_export_has_the_lines_and_not_their_things() {
    let line = "dee.scatter('woods', 'tree', { spacing = 10, above = 1, area = { { -40, -40 }, { 40, 40 } }, clumps = { size = 9, cover = 0.8 } })";
    let mut rig = Rig::with_settings(SETTINGS, RULES, line);
    rig.join(1, "ada");
    let (trees, catalog) = (standing(&mut rig, "tree"), rig.rules.catalog());
    let Ok(AdminReply::Files(files)) = rig.command(RulesRequest::ExportWorld("main".into())) else {
        panic!()
    };
    assert!(!trees.is_empty() && !files[0].text.contains("dee.place"));
    rig.save("worlds/main.lua", &files[0].text).unwrap();
    assert_eq!((standing(&mut rig, "tree"), &rig.rules.catalog().worlds), (trees, &catalog.worlds));
}
