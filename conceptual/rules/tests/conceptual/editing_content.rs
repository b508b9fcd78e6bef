//! What the console sees and changes of content.

use dee_admin_protocol::content::{CellEdit, EditOutcome, FileEdit, TextFile};
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RulesRequest};
use dee_store::Store;
use serde_json::{Value as Json, json};

use crate::rig::{Rig, assert_contains};

const RULES: &str = r#"dee.class("Door", {
  fields = {
    wait = { default = math.max(1, 5), min = 1 }, -- In seconds.
    sign = { default = "Push" },
  },
})
dee.class("Gate", { extends = "Door" })
for _, name in ipairs({ "Hatch", "Flap" }) do dee.class(name, { extends = "Door" }) end
"#;

impl Rig {
    fn content_change(&mut self, ask: RulesRequest) -> Result<EditOutcome, AdminError> {
        self.ask(ask)
            .map(|told| if let AdminReply::Edited(change) = told { change } else { panic!("{told:?}") })
    }

    fn edit(&mut self, base: u64, path: &str, text: &str, dry_run: bool) -> Result<EditOutcome, AdminError> {
        let write = vec![TextFile { path: path.to_owned(), text: text.to_owned() }];
        self.content_change(RulesRequest::Edit(FileEdit { base, write, delete: Vec::new(), dry_run }))
    }

    fn set_cell(&mut self, row: &str, column: &str, value: Json) -> Result<EditOutcome, AdminError> {
        self.content_change(RulesRequest::SetCell(CellEdit {
            sheet: "guns".to_owned(),
            row: row.to_owned(),
            column: column.to_owned(),
            value,
        }))
    }

    fn exported(&mut self) -> Vec<TextFile> {
        let Ok(AdminReply::Files(files)) = self.ask(RulesRequest::ExportContent) else { panic!() };
        files
    }
}

#[test]
fn a_stale_edit_is_refused_and_one_to_another_file_is_not() {
    let mut rig = Rig::new(RULES, "");
    assert_eq!(
        rig.edit(1, "rules/new.lua", "rate = 1", true).map(|change| (change.version, change.changed)),
        Ok((1, true))
    );
    assert_eq!(rig.edit(1, "rules/new.lua", "rate = 2", false).unwrap().version, 2);
    assert_eq!(rig.edit(1, "rules/new.lua", "rate = 3", false).unwrap_err().kind, AdminErrorKind::Conflict);
    let unsure = rig
        .edit(1, "rules/other.lua", "local A = dee.class('A')\nfunction A:f() return self.x end", false)
        .unwrap();
    assert_eq!((unsure.version, unsure.warnings[0].line), (3, 2));

    let broken = rig.edit(3, "rules/new.lua", "\nrate = = 4", false).unwrap_err();
    assert_eq!(
        (broken.kind, &*broken.errors[0].file, broken.errors[0].line),
        (AdminErrorKind::Invalid, "rules/new.lua", 2)
    );
    for path in [
        "../x.lua",
        "rules/../../x.lua",
        "/rules/a.lua",
        "rules/.a.lua",
        "assets/a.png",
        "rules/a.sh",
        "rules",
    ] {
        assert_eq!(rig.edit(3, path, "", false).unwrap_err().kind, AdminErrorKind::Invalid, "{path}");
    }
    rig.save("worlds/main.lua", "-- The folder changes some other file.").unwrap();
    rig.restart();
    assert_eq!(rig.eval("rate"), json!(2));
    assert_contains(
        &rig.rules.report().differs_from_folder[0],
        "rules/new.lua differs, since it was edited in the console",
    );
}

#[test]
fn a_cell_is_written_in_its_sheets_own_notation() {
    let mut rig = Rig::new("", "");
    rig.save("data/guns.csv", "\u{feff}Guns\r\nName;Damage;Note\r\n\r\npistol; 1,5;\"a;b\"\r\n2;3").unwrap();
    for (row, column, value) in
        [("pistol", "Damage", json!(1.125)), ("2", "note", json!("=1+1")), ("pistol", "note", json!("12"))]
    {
        assert!(rig.set_cell(row, column, value.clone()).unwrap().changed);
        assert_eq!(rig.eval(&format!("dee.data.guns['{row}'].{column}")), value);
    }
    assert!(!rig.set_cell("pistol", "damage", json!(1.125)).unwrap().changed);
    assert_eq!(rig.set_cell("pistol", "damag", json!(1)).unwrap_err().kind, AdminErrorKind::NotFound);
    assert_eq!(rig.set_cell("pistol", "damage", json!([1])).unwrap_err().kind, AdminErrorKind::Invalid);
    for wrong in [json!("1o"), json!("12"), json!(true), json!(null)] {
        assert_contains(
            &rig.set_cell("2", "damage", wrong).unwrap_err().detail,
            "guns.2.damage needs a number",
        );
    }
    let Ok(AdminReply::Sheets(sheets)) = rig.ask(RulesRequest::Sheets) else { panic!() };
    assert_eq!(
        json!([sheets[0].columns, sheets[0].rows]),
        json!([["name", "damage", "note"], [["pistol", 1.125, "12"], [2, 3, "=1+1"]]])
    );
    let text = "\u{feff}Guns\r\nName;Damage;Note\r\n\r\npistol; 1,125;'12\r\n2;3;'=1+1";
    assert_eq!(rig.exported()[0].text, text);
}

#[test]
fn exported_tunes_make_the_folder_match_the_live_content() {
    let mut rig = Rig::new(RULES, "");
    for (field, value) in
        [("Door.wait", "2.5"), ("Gate.sign", "Say \"friend\"\n"), ("Gate.wait", "9"), ("Flap.wait", "3")]
    {
        rig.change(RulesRequest::Tune { field: field.to_owned(), value: value.to_owned() }.by("ada"))
            .unwrap();
    }
    let defaults = |rig: &mut Rig| {
        let Ok(AdminReply::Classes(classes)) = rig.ask(RulesRequest::Classes) else { panic!() };
        let doors = classes.iter().filter(|class| ["Door", "Gate"].contains(&&*class.name));
        doors
            .flat_map(|class| &class.fields)
            .map(|field| (field.default.clone(), field.tuned))
            .collect::<(Vec<_>, Vec<_>)>()
    };
    let (tuned, files) = (defaults(&mut rig), rig.exported());
    assert_eq!(tuned.1, [false, true, true, true]);
    assert_eq!(files[0].text, "avatar = \"player\"\n\n[defaults.Flap]\nwait = 3\n");
    assert_contains(&files[1].text, "wait = { default = 2.5, min = 1 }, -- In seconds.");
    rig.files.extend(files.into_iter().map(|file| (file.path, file.text)));
    let mut fresh = Rig::with(rig.files.clone(), Store::in_memory().unwrap());
    assert_eq!(defaults(&mut fresh), (tuned.0.clone(), vec![false; 4]));
    rig.offer_folder(true, false).unwrap();
    assert_eq!((defaults(&mut rig), rig.exported()), ((tuned.0, vec![false; 4]), vec![]));
}

#[test]
fn an_export_has_the_tunes_of_a_packages_classes_and_of_types_that_repeat_a_default() {
    let mut rig = Rig::new("", "");
    let package = "dee.class('Pot', { fields = { size = { default = 1 }, mix = { default = {} } } })
        dee.entity('pot', { conceptual = 'Pot' })";
    let own = "dee.class('Pan', { fields = { size = { default = 1 } } })
        dee.entity('pan', { conceptual = 'Pan', fields = { size = 1 } })";
    rig.files
        .extend([("kitchen/pot.lua", package), ("rules/game.lua", own)].map(|(a, b)| (a.into(), b.into())));
    rig.save("game.toml", "packages = ['kitchen'] # Ours.\n[defaults.Pot]\nsize = 2 # Litres.\n").unwrap();
    let read = |rig: &mut Rig| {
        rig.eval("local pot = dee.spawn('pot') return pot.size, pot.mix, dee.spawn('pan').size")
    };
    assert_eq!(read(&mut rig)[0], 2);
    for (field, value) in [("Pot.size", "1"), ("Pot.mix", r#"{"a b": [1, "x"]}"#), ("Pan.size", "4")] {
        rig.change(RulesRequest::Tune { field: field.into(), value: value.into() }.by("ada")).unwrap();
    }
    let exported = rig.exported();
    assert_contains(&exported[0].text, "size = 1 # Litres.");
    rig.files.extend(exported.into_iter().map(|file| (file.path, file.text)));
    let mut fresh = Rig::with(rig.files.clone(), Store::in_memory().unwrap());
    assert_eq!(read(&mut fresh), json!([1, { "a b": [1, "x"] }, 4]));
    assert_contains(
        &rig.save("game.toml", "[defaults.Pan]\nsise = 2").unwrap_err(),
        "did you mean \"size\"?",
    );
}

#[test]
fn a_model_that_is_saved_broken_goes_live_with_a_warning() {
    let mut rig = Rig::new("", "");
    rig.save("assets/a.glb", "junk").unwrap();
    let change =
        rig.save("rules/game.lua", "dee.entity('statue', { visual = { model = 'a.glb' } })").unwrap();
    assert_contains(
        change.changes.last().unwrap(),
        "assets/a.glb: \"a.glb\" (named at rules/game.lua:1) cannot be used",
    );
    assert_eq!(rig.eval("dee.spawn('statue').type"), json!("statue"));
}
