//! Sheets that are `.xlsx` and `.ods` workbooks.

use std::fs;
use std::io::{Cursor, Write};

use dee_compiler::{Folder, sheet_tables};
use dee_script::describe;
use zip::write::SimpleFileOptions;

use crate::{check, eval, load_folder};

/// LibreOffice saved both from one spreadsheet, whose first worksheet has a title, formats and formulas.
const SAVED: [(&str, &[u8]); 2] = [
    ("data/wares.xlsx", include_bytes!("fixtures/wares.xlsx")),
    ("data/wares.ods", include_bytes!("fixtures/wares.ods")),
];

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A header of `k` and `v`, and then these rows.
fn xlsx(rows: &str) -> Vec<u8> {
    const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |kind, to| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{RELATIONS}/{kind}" Target="{to}"/></Relationships>"#
        )
    };
    let header = r#"<row><c t="str"><v>k</v></c><c t="str"><v>v</v></c></row>"#;
    archive(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "s.xml")),
        (
            "xl/workbook.xml",
            &format!(
                r#"<workbook xmlns:r="{RELATIONS}"><sheets><sheet name="s" r:id="a"/></sheets></workbook>"#
            ),
        ),
        ("xl/s.xml", &format!("<worksheet><sheetData>{header}{rows}</sheetData></worksheet>")),
    ])
}

fn ods(rows: &str) -> Vec<u8> {
    archive(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", ""),
        ("content.xml", &format!(r#"<table:table table:name="s">{rows}</table:table>"#)),
    ])
}

fn game(files: &[(&str, &[u8])]) -> Folder {
    Folder::from_files([("game.toml", &b""[..])].iter().chain(files).copied())
}

#[track_caller]
fn assert_refused(files: &[(&str, &[u8])], expected: &str) {
    let found = check(&game(files));
    assert!(found.len() == 1 && found[0].to_string().contains(expected), "{expected}\n{found:#?}");
}

#[test]
fn a_workbooks_cells_have_the_values_that_the_spreadsheet_had() {
    for (path, bytes) in SAVED {
        let root = tempfile::tempdir().unwrap();
        crate::write(root.path(), &[("game.toml", ""), (path, "")]);
        fs::write(root.path().join(path), bytes).unwrap();
        let folder = Folder::read(root.path()).unwrap();
        let row = |key| describe(&eval(&load_folder(&folder), &format!("dee.data.wares[{key}]")).unwrap());
        assert_eq!(
            row("'horse'"),
            r#"{ code = "007", price = 1250, rare = false, share = 0.5, since = "2026-01-31" }"#
        );
        assert_eq!(row("3"), r#"{ code = "1.250", price = 2500, rare = true, share = 1.25 }"#, "{path}");
        assert_eq!(sheet_tables(&folder)[0].1.rows.len(), 2);
    }
}

#[test]
fn a_workbooks_cell_without_a_value_is_refused_by_row() {
    for (cell, expected) in [
        (r#"<c t="e"><v>#SPILL!</v></c>"#, "#SPILL! is a formula that failed"),
        ("<c><f>1+1</f><v></v></c>", "its formula has no result"),
        ("<c><v>inf</v></c>", "inf is not a finite number"),
    ] {
        let workbook = xlsx(&format!(r#"<row r="5"><c><v>1</v></c>{cell}</row>"#));
        assert_refused(
            &[("data/s.xlsx", &workbook)],
            &format!("data/s.xlsx:5: row 5, column \"v\": {expected}"),
        );
    }
}

#[test]
fn a_workbook_may_lie_beside_its_csv_only_while_they_agree() {
    let workbook = xlsx("<row><c><v>1</v></c><c><v>20</v></c></row>");
    assert_eq!(check(&game(&[("data/s.xlsx", &workbook), ("data/s.csv", b"k,v\n1,20")])), []);
    assert_refused(
        &[("data/s.xlsx", &workbook), ("data/s.csv", b"k,v\n1,21")],
        "has the same name and other values",
    );
}

#[test]
fn a_small_workbook_that_stands_for_a_huge_one_is_refused() {
    let far = r#"<row><c r="XFD{n}"><v>1</v></c></row>"#;
    let far: String = (2..200).map(|row| far.replace("{n}", &row.to_string())).collect();
    assert_refused(&[("data/s.xlsx", &xlsx(&far))], "span more than 2000000 cells");
    assert_refused(&[("data/s.xlsx", &xlsx(&" ".repeat(65 << 20)))], "unpack to more than 64 MiB");

    let row = |repeats, cells: &str| {
        format!(r#"<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>"#)
    };
    let cell = |repeats, attribute, inner| {
        format!(
            r#"<table:table-cell table:number-columns-repeated="{repeats}" {attribute}>{inner}</table:table-cell>"#
        )
    };
    let (number, text) = (r#"office:value="1""#, r#"office:value-type="string""#);
    for (rows, expected) in [
        (row(6000, &cell(16_000, number, "")), "span more than"),
        (row(1, &(cell(16_000, "", "") + &cell(1, "", ""))).repeat(200), "span more than"),
        (row(1000, &cell(1000, text, r#"<text:s text:c="30000"/>"#)), "unpack to more than"),
        (row(1, &cell(1, text, "<table:table/>")), "a table inside a table"),
    ] {
        assert_refused(&[("data/s.ods", &ods(&rows))], expected);
    }
}

#[test]
fn a_damaged_workbook_is_refused_by_name() {
    for (path, bytes) in SAVED {
        for damaged in [&bytes[..bytes.len() / 2], b"name,price", &archive(&[("a.txt", "")])] {
            assert_refused(&[(path, damaged)], "the workbook cannot be read");
        }
    }
}
