//! Balance sheets, as spreadsheets save them.

use dee_compiler::Folder;
use dee_model::value::Value;
use dee_script::describe;

use crate::{check, eval, load, mistakes};

const CLEAN: &str = r#"{ revolver = { auto = false, damage = 12, label = "Six, shooter", weight = 1.5 }, rifle = { auto = true, damage = -3, weight = 1250.25 } }"#;

fn read(sheet: &str) -> String {
    describe(&eval(&load(&[("data/weapons.csv", sheet)]), "dee.data.weapons").unwrap())
}

#[test]
fn a_sheet_gives_the_same_values_however_it_was_saved() {
    let clean =
        "name,damage,weight,auto,label\nrevolver,12,1.5,false,\"Six, shooter\"\nrifle,-3,1250.25,true,\n";
    let semicolons =
        "name;damage;weight;auto;label\nrevolver;12;1,5;FALSE;Six, shooter\nrifle;-3;1250,25;TRUE;\n";
    let forms = [
        clean.to_owned(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("1.5", "１．５"),
        clean.trim_end().trim_end_matches(',').to_owned(),
        clean.replace('\n', "\n\n,,,,\n"),
        clean.replace("name,damage,weight", "Name,DAMAGE,Weight"),
        clean.replace("1250.25", "\"1,250.25\""),
        clean.replace("1250.25", "1.25025E+03").replace("-3", "−3"),
        format!("Weapons of the West,,,,\n,,,,\n{clean}"),
        format!("Weapons\n{clean}"),
        " name , damage ,weight,auto, label\n revolver , 12 , 1.5 , false , \"Six, shooter\" \nrifle,\u{a0}-3,1250.25,True, \n".to_owned(),
        ",name,damage,,weight,auto,label,\n,revolver,12,,1.5,false,\"Six, shooter\",\n,rifle,-3,,1250.25,true,,\n".to_owned(),
        semicolons.to_owned(),
        semicolons.replace("1250,25", "1.250,25"),
        semicolons.replace("1250,25", "1\u{202f}250,25"),
        semicolons.replace("1,5", "1.5").replace("1250,25", "1250.25"),
        semicolons.replace(';', "\t"),
        format!("sep=;\n{semicolons}"),
        format!("Weapons, by weight\n\n{semicolons}"),
    ];
    for form in forms {
        assert_eq!(read(&form), CLEAN, "{form}");
    }
}

#[test]
fn a_column_answers_to_any_letter_case_and_a_number_may_be_a_key() {
    let content = load(&[("data/levels.csv", "Level,maxHealth,code,note\n1,10,007,'1.5\n2,20,,inf\n")]);
    let values = "local l = dee.data.levels return { #l, l[1].maxHealth, l['2'].maxhealth, l[2].level, l[1].code, l[1].note, l[2].note }";
    assert_eq!(describe(&eval(&content, values).unwrap()), r#"{ 2, 10, 20, 2, "007", "1.5", "inf" }"#);
    assert_eq!(
        eval(&content, "dee.data.levels[2].code or dee.data.levels[3] or dee.data.levels.x"),
        Ok(Value::Nil)
    );
    assert!(eval(&content, "dee.data.levels[1].code = 1").unwrap_err().contains("read-only"));
}

#[test]
fn three_digits_after_the_sheets_own_decimal_mark_are_a_fraction() {
    for sheet in ["k,v\na,1.125", "k;v\na;1,125", "k;v\na;1.125\nb;0.5"] {
        assert!(read(sheet).starts_with("{ a = { v = 1.125 }"), "{sheet}");
    }
}

#[test]
fn a_sheet_that_could_be_misread_is_refused_by_row_with_the_remedy() {
    let cases = [
        ("k,v\na,\"1,234\"", "2: row 2, column \"v\": \"1,234\" is ambiguous; write 1234 or 1.2340"),
        ("k;v\na;1.234", "2: row 2, column \"v\": \"1.234\" is ambiguous"),
        ("k;v\na;1,234\nb;0.5", "2: row 2, column \"v\": \"1,234\" is ambiguous"),
        (
            "k,v\na,\"1,5\"",
            "2: row 2, column \"v\": \"1,5\" is ambiguous in a file with commas between cells; write 1.5",
        ),
        ("k,v\na,1,5", "2: row 2 has \"5\" in a column with no name"),
        (
            "k,v\r\na,1\r\n\r\n a ,2",
            "4: row 4 has the duplicate key \"a\", as row 2 does; rename or delete one",
        ),
        ("k,v,V\na,1,2", "1: row 1 has the duplicate column \"V\""),
        ("k,v\na,1\n,2", "3: row 3 has values but no key"),
        ("k,v\na,\"one\nb,2\n", "2: row 2 opens a quotation mark that is never closed"),
        ("k,v\na,\"one\nb,\"two\"\n", "2: row 2 opens a quotation mark that is never closed"),
        ("k,v\na,#REF!", "2: row 2, column \"v\": #REF! is a formula that failed"),
        ("k,v\na,50%", "2: row 2, column \"v\": \"50%\" is a number with a format"),
        ("k,v\na,$12", "2: row 2, column \"v\": \"$12\" is a number with a format"),
        ("k,v\na,(3)", "2: row 2, column \"v\": \"(3)\" is a number with a format"),
        ("k;v\na;3,5-", "2: row 2, column \"v\": \"3,5-\" is a number with a format"),
        ("k,v\na,1\nb,2.5\nTotal,3.5", "4: row 4 adds up the rows above it"),
        ("k,v\na,2\nb,1.250", "3: row 3, column \"v\": \"1.250\" is ambiguous; write 1250 or 1.25,"),
        ("k,v\na,12.000", "2: row 2, column \"v\": \"12.000\" is ambiguous; write 12000 or 12,"),
        ("k;v\na;1,250", "2: row 2, column \"v\": \"1,250\" is ambiguous; write 1250 or 1,25,"),
        ("k,v\n500,a\n1.000,b", "3: row 3, its key: \"1.000\" would be a text, not a number; write 1000"),
        ("k,v\n#BEZUG!,a", "2: row 2, its key: #BEZUG! is a formula that failed"),
        ("k,v\na,FALSCH", "2: row 2, column \"v\": FALSCH is a boolean in another language; write false"),
        ("k,v\na,VRAI\nb,oak", "2: row 2, column \"v\": VRAI is a boolean in another language; write true"),
        (
            "k,v\na,12\nb,1o",
            "3: row 3, column \"v\": \"1o\" is text in a column of numbers; correct it, or write '1o",
        ),
        (
            "k,v\na,true\nb,false\nc,flase",
            "4: row 4, column \"v\": \"flase\" is text in a column of booleans",
        ),
        ("k;v\na;50\u{202f}%", "2: row 2, column \"v\": \"50\\u{202f}%\" is a number with a format"),
        ("k,v\na,1e999", "2: row 2, column \"v\": 1e999 is too large"),
    ];
    for (sheet, expected) in cases {
        let found = mistakes(&[("data/s.csv", sheet)]);
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("data/s.csv:{expected}")),
            "{sheet}\n{found:#?}"
        );
    }
}

#[test]
fn a_failed_formula_is_refused_in_any_language() {
    for cell in [
        "Err:502",
        "Err\u{a0}:522",
        "Fehler:502",
        "#SPILL!",
        "#NV",
        "#N/D",
        "#VALEUR\u{a0}!",
        "#¿NOMBRE?",
        "#ЗНАЧ!",
    ] {
        let found = mistakes(&[("data/s.csv", &format!("k,v\na,{cell}"))]);
        assert!(found.len() == 1 && found[0].contains("is a formula that failed"), "{cell}: {found:?}");
    }
}

#[test]
fn cells_that_only_resemble_a_misreading_keep_their_values() {
    for (cells, expected) in [
        ("0.125 1.250 9.807", "0.125, 1.25, 9.807"),
        ("9.807 1.625 2", "9.807, 1.625, 2"),
        ("20.0 2E+01 1e300", "20, 20, 1e300"),
        ("12 'none '007", r#"12, "none", "007""#),
        ("faux SAND wool 42", r#""faux", "SAND", "wool", 42"#),
        ("#FF0000 'tis Room:502", r##""#FF0000", "'tis", "Room:502""##),
        ("'true 'FAUX '#NV", r##""true", "FAUX", "#NV""##),
    ] {
        let rows: String = cells.split(' ').zip(1..).map(|(cell, key)| format!("{key},{cell}\n")).collect();
        let files = [("data/s.csv", &*format!("k,v\n{rows}"))];
        assert_eq!(mistakes(&files), [""; 0], "{cells}");
        let column = "local all = {} for key, row in dee.rows(dee.data.s) do all[key] = row.v end return all";
        assert_eq!(describe(&eval(&load(&files), column).unwrap()), format!("{{ {expected} }}"));
    }
}

#[test]
fn rows_can_be_read_in_the_sheets_order() {
    let content = load(&[("data/s.csv", "name,n\nzebra,1\n7,2\nape,3")]);
    let listed =
        "local all = '' for key, row in dee.rows(dee.data.s) do all = all .. key .. row.n end return all";
    assert_eq!(eval(&content, listed), Ok("zebra172ape3".into()));
    assert!(eval(&content, "dee.rows({})").unwrap_err().contains("takes a sheet"));
}

#[test]
fn a_sheet_that_is_not_utf8_is_refused_by_row_with_the_remedy() {
    let utf16: Vec<u8> = "k,v\na,1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, row) in [(&b"k,v\na,1\ncaf\xe9,2"[..], 3), (&utf16, 1)] {
        let found = check(&Folder::from_files([("game.toml", &b""[..]), ("data/s.csv", bytes)]));
        assert_eq!(
            found[0].to_string(),
            format!("data/s.csv:{row}: row {row} is not UTF-8 text; save the sheet as \"CSV UTF-8\"")
        );
    }
}
